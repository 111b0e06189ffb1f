// Command bench measures peerfray, pion with default settings, and ENet over the same delayed,
// lossy path, in one run. It needs Linux, root, ip, tc, a C compiler, libenet and Chromium.
//
//	go run ./demo/bench [-only PATTERN] [-chart FILE] [-stats] [-tcp CONTROL]
//
// A trial puts two processes, the near end and the far end, into network namespaces of their own,
// and carries every IP packet between them itself. The ends only say what they sent and received,
// and when; one piece of code turns that into figures for all three.
//
// A scenario measures peerfray alone, and prints one line. Each player has a namespace and a process,
// with a round trip of 50 ms to every other. The player p0 is the subject: the one behind a weak link,
// or in Chromium, or who broadcasts. Rates count whole IP packets. A time marked > is a lower bound,
// because some of what it covers never ended, and words in capitals say what else the engine failed to do.
package main
