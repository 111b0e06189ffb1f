// Command bench measures peerfray, pion with default settings, and ENet over the same delayed,
// lossy path, in one run. It needs Linux, root, ip, a C compiler, libenet and Chromium.
//
//	go run ./demo/bench [-only PATTERN] [-chart FILE]
//
// A trial puts two processes, the near end and the far end, into network namespaces of their own,
// and carries every IP packet between them itself. The ends only say what they sent and received,
// and when; one piece of code turns that into figures for all three.
package main
