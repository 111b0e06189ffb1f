// Package fixed is arithmetic that gives the same bits on every platform, for games in which every
// peer runs the same simulation.
//
// Floats do not. The compiler may fuse x*y + z into one instruction with one rounding, and does on
// arm64 and with GOAMD64=v3 but not in WebAssembly. Some of package math even depends on the processor.
//
// A [Num] is an integer, so +, -, comparisons, min and max work as they stand, and so do * and / by a
// plain integer. The product or quotient of two Nums needs [Num.Mul] or [Num.Div]:
//
//	const gravity = 981 * fixed.One / 100
//	speed += gravity.Mul(elapsed)
//
// Nothing here panics or allocates, but for String. A result that does not fit becomes [Max] or [Min],
// whereas Go's own operators wrap. Rounding never depends on the sign, so a mirrored game plays alike.
package fixed
