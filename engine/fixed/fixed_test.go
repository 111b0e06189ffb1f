package fixed_test

import (
	"encoding/binary"
	"fmt"
	"hash/fnv"
	"math"
	"math/big"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/peerfray/peerfray/engine/fixed"
)

func Example() {
	const friction = 98 * fixed.One / 100
	velocity := fixed.Direction(fixed.Pi / 6).Scale(fixed.Int(10))
	velocity = velocity.Scale(friction)
	fmt.Printf("%.3f %.3f\n", velocity.Y.Float(), velocity.Length().Float())
	// Output: 4.900 9.800
}

// pairs yields every pair of awkward numbers, and then random ones of every size.
func pairs(yield func(x, y fixed.Num) bool) {
	awkward := []fixed.Num{0, 1, -1, 2, 3, fixed.Half, -fixed.Half, fixed.One, -fixed.One, fixed.One - 1, fixed.Pi, fixed.Max, fixed.Min, math.MinInt64}
	for _, x := range awkward {
		for _, y := range awkward {
			if !yield(x, y) {
				return
			}
		}
	}
	random := rand.NewPCG(1, 2)
	some := func() fixed.Num { return fixed.Num(random.Uint64()) >> (random.Uint64() % 64) }
	for i := 0; i < 50_000 && yield(some(), some()); i++ {
	}
}

func exact(x fixed.Num) *big.Int { return big.NewInt(int64(x)) }

func product(x, y fixed.Num) *big.Int { return new(big.Int).Mul(exact(x), exact(y)) }

func saturated(n *big.Int) fixed.Num {
	if n.IsInt64() {
		return max(fixed.Min, fixed.Num(n.Int64()))
	}
	return fixed.Max * fixed.Num(n.Sign())
}

func TestArithmeticIsExactAndSaturates(t *testing.T) {
	for x, y := range pairs {
		check := func(name string, got fixed.Num, want *big.Int) {
			if got != saturated(want) {
				t.Fatalf("%s of %d and %d is %d, not %d", name, x, y, got, want)
			}
		}
		n := new(big.Int)
		check("Mul", x.Mul(y), n.Quo(product(x, y), exact(fixed.One)))
		if y != 0 {
			check("Div", x.Div(y), n.Quo(product(x, fixed.One), exact(y)))
		}
		check("Sqrt", x.Sqrt(), n.Sqrt(product(max(0, x), fixed.One)))
		check("Length", fixed.Vec2{X: x, Y: y}.Length(), n.Sqrt(n.Add(product(x, x), product(y, y))))
		check("Length", fixed.Vec3{X: x, Y: y, Z: y}.Length(), n.Sqrt(n.Add(product(x, x), n.Lsh(product(y, y), 1))))
		check("Floor", x.Floor(), n.Lsh(n.Rsh(exact(x), 32), 32))
		if x >= fixed.Min {
			check("Ceil", x.Ceil(), n.Lsh(n.Rsh(n.Add(exact(x), exact(fixed.One-1)), 32), 32))
		}
		want := new(big.Rat).SetFrac(exact(x), exact(fixed.One)).FloatString(10)
		if want = strings.TrimSuffix(strings.TrimRight(want, "0"), "."); x.String() != want {
			t.Fatalf("%d reads %s, not %s", x, x, want)
		}
	}
}

func TestAnglesAreWithinTwoSteps(t *testing.T) {
	for x, y := range pairs {
		check := func(name string, got fixed.Num, want float64) {
			if math.Abs(got.Float()-want) > fixed.Num(2).Float() {
				t.Fatalf("%s of %v (and %v) is %v, not %v", name, x, y, got, want)
			}
		}
		angle := x &^ 0x7ff // as much as a float holds
		check("Sin", fixed.Sin(angle), math.Sin(angle.Float()))
		check("Cos", fixed.Cos(angle), math.Cos(angle.Float()))
		check("Atan2", fixed.Atan2(y, x), math.Atan2(y.Float(), x.Float()))
		check("Asin", fixed.Asin(x), math.Asin(x.Clamp(-fixed.One, fixed.One).Float()))
		check("Acos", fixed.Acos(x), math.Acos(x.Clamp(-fixed.One, fixed.One).Float()))
		if fixed.Sin(-angle) != -fixed.Sin(angle) && angle > fixed.Min || fixed.Cos(-angle) != fixed.Cos(angle) {
			t.Fatalf("%v and its negative do not mirror each other", angle)
		}
	}
}

func TestParticularValues(t *testing.T) {
	n, v, w := fixed.Int, fixed.Vec2{X: fixed.Int(3), Y: fixed.Int(4)}, fixed.Vec3{X: fixed.Int(2), Y: fixed.Int(3), Z: fixed.Int(6)}
	for want, got := range map[string][]any{
		"[0 1 -1 1 0]":                       {fixed.Sin(fixed.Pi), fixed.Sin(fixed.Pi / 2), fixed.Cos(fixed.Pi), fixed.Tan(fixed.Pi / 4).Round(), fixed.Atan2(0, 0)},
		"[true true 0]":                      {n(1).Div(0) == fixed.Max, n(-1).Div(0) == fixed.Min, n(0).Div(0)},
		"[0.25 -2.5 0 true true]":            {fixed.Ratio(1, 4), fixed.FromFloat(-2.5), fixed.FromFloat(math.NaN()), fixed.FromFloat(1e30) == fixed.Max, fixed.FromFloat(math.Inf(-1)) == fixed.Min},
		"[3 -3 -2 2.5 12.5]":                 {fixed.Ratio(5, 2).Round(), fixed.Ratio(-5, 2).Round(), fixed.Ratio(-5, 2).Int(), fixed.Ratio(-5, 2).Abs(), n(10).Lerp(n(20), fixed.One/4)},
		"[{1.5 2} {3 4} {0 0} 25 -4 10]":     {v.Limit(fixed.Ratio(5, 2)), v.Limit(n(6)), fixed.Vec2{}.Unit(), v.Dot(v), v.Cross(fixed.Vec2{X: n(1)}), v.Distance(v.Add(v).Add(v))},
		"[{-4 3} {0 -1} true]":               {v.Rotate(fixed.Pi / 2), fixed.Vec2{Y: -1}.Unit(), fixed.Vec2{X: -1}.Angle() == fixed.Pi},
		"[{1 1.5 3} {0 6 -3} 49 14 {0 0 1}]": {w.Limit(fixed.Ratio(7, 2)), w.Cross(fixed.Vec3{X: n(1)}), w.Dot(w), w.Distance(w.Scale(n(2)).Add(w)), fixed.Vec3{Z: fixed.Max}.Unit()},
	} {
		if fmt.Sprint(got) != want {
			t.Errorf("got %v, not %s", got, want)
		}
	}
}

// TestResultsNeverChange guards stored replays, which a change of one bit would break.
func TestResultsNeverChange(t *testing.T) {
	hash := fnv.New64a()
	for x, y := range pairs {
		v := fixed.Vec2{X: x, Y: y}.Limit(fixed.One).Rotate(y)
		results := []fixed.Num{x.Mul(y), x.Div(y), x.Sqrt(), fixed.Sin(x), fixed.Cos(x), fixed.Tan(x), fixed.Atan2(y, x), fixed.Asin(x), fixed.Acos(x), v.X, v.Y}
		if err := binary.Write(hash, binary.LittleEndian, results); err != nil {
			t.Fatal(err)
		}
	}
	if got := hash.Sum64(); got != 0x5632125a83890ffd {
		t.Errorf("the results hash to %#x", got)
	}
}

func BenchmarkFunctions(b *testing.B) {
	for name, f := range map[string]func(fixed.Num) fixed.Num{
		"Mul": fixed.Pi.Mul, "Div": fixed.Pi.Div, "Sqrt": fixed.Num.Sqrt, "Sin": fixed.Sin,
		"Atan2": func(x fixed.Num) fixed.Num { return fixed.Atan2(x, fixed.Pi) },
	} {
		b.Run(name, func(b *testing.B) {
			for x := fixed.One; b.Loop(); x += 997 {
				f(x)
			}
		})
	}
}
