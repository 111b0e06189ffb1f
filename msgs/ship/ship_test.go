package ship

import (
	"math"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/peerfray/peerfray/msgs/bits"
	"github.com/peerfray/peerfray/msgs/space"
)

func pack(p bits.Packer) []byte {
	var w bits.Writer
	p.Pack(&w)
	return w.Data()
}

func vectorIn(t *rapid.T, q bits.Range) space.Vector {
	axis := rapid.Float64Range(-q.Limit, q.Limit)
	return space.Vector{X: axis.Draw(t, "x"), Y: axis.Draw(t, "y"), Z: axis.Draw(t, "z")}
}

func off(a, b space.Vector) float64 {
	return max(math.Abs(a.X-b.X), math.Abs(a.Y-b.Y), math.Abs(a.Z-b.Z))
}

// The bounds are those in docs/protocol.md.
func TestUpdateArrivesWithinItsErrorBounds(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		sent := Update{
			Full: rapid.Bool().Draw(t, "full"), Position: vectorIn(t, PositionRange), Velocity: vectorIn(t, VelocityRange),
			Orientation: space.Turn(vectorIn(t, SpinRange)), Spin: vectorIn(t, SpinRange), Bank: vectorIn(t, BankRange).X,
			Room: rapid.Uint8Max(MaxRooms-1).Draw(t, "room"), Mode: Mode(rapid.Uint8Max(uint8(GameOver)).Draw(t, "mode")),
			Flags: Flags(rapid.Uint16Max(1<<flagBits-1).Draw(t, "flags")), Hull: rapid.Uint8().Draw(t, "hull"), Shield: rapid.Uint8().Draw(t, "shield"),
			Orbiters: rapid.Uint8Max(MaxOrbiters).Draw(t, "orbiters"), Power: rapid.Uint8Max(MaxPower).Draw(t, "power"), Life: rapid.Uint8Max(Lives-1).Draw(t, "life"),
		}
		var got Update
		r := bits.NewReader(pack(&sent))
		got.Unpack(r)
		bounds, size := [5]float64{0.063, 1.01, 0.032, 0.0175, 0.005}, 24
		if sent.Full {
			bounds, size = [5]float64{0.0003, 0.0001, 1e-6, 1e-6, 1e-6}, 60
		}
		for i, distance := range []float64{
			off(got.Position, sent.Position), off(got.Velocity, sent.Velocity), off(got.Spin, sent.Spin),
			math.Abs(got.Bank - sent.Bank), got.Orientation.TurnTo(sent.Orientation).Length(),
		} {
			if distance > bounds[i] {
				t.Fatalf("part %d is off by %v", i, distance)
			}
		}
		got.Position, got.Velocity, got.Spin, got.Bank, got.Orientation = sent.Position, sent.Velocity, sent.Spin, sent.Bank, sent.Orientation
		if got != sent || r.Finish() != nil || len(pack(&sent)) > size {
			t.Fatalf("%d bytes gave %+v, %v", len(pack(&sent)), got, r.Finish())
		}
	})
}

func sound(u *Update) bool {
	q := u.Orientation
	return off(u.Position, space.Vector{}) <= PositionRange.Limit && off(u.Velocity, space.Vector{}) <= VelocityRange.Limit &&
		off(u.Spin, space.Vector{}) <= SpinRange.Limit && math.Abs(q.W*q.W+q.X*q.X+q.Y*q.Y+q.Z*q.Z-1) < 1e-6 && u.Mode <= GameOver && u.Orbiters <= MaxOrbiters
}

func TestWildValuesAreClamped(t *testing.T) {
	wild := space.Vector{X: math.NaN(), Y: math.Inf(-1), Z: 1e300}
	for _, full := range []bool{false, true} {
		var got Update
		got.Unpack(bits.NewReader(pack(&Update{Full: full, Position: wild, Velocity: wild, Spin: wild, Bank: math.NaN(), Room: 200, Orbiters: 99})))
		if !sound(&got) || got.Position != (space.Vector{Y: -4096, Z: 4096}) || got.Bank != 0 || got.Room != MaxRooms-1 {
			t.Errorf("got %+v", got)
		}
	}
}

func TestStampsSurviveTheirWrap(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		at := time.Duration(rapid.IntRange(30_000, 1e9).Draw(t, "at")) * time.Millisecond
		if got := StampOf(at).Near(at + time.Duration(rapid.IntRange(-30_000, 30_000).Draw(t, "later"))*time.Millisecond); got != at {
			t.Fatalf("got %v", got)
		}
	})
}

func FuzzCombat(f *testing.F) {
	f.Add(pack(&Fire{Ship: Update{Full: true, Spin: space.Vector{Z: 1}}}))
	f.Add(pack(&TitanBits{}))
	f.Fuzz(func(t *testing.T, data []byte) {
		fire, hit := &Fire{}, &Hit{}
		for _, message := range []bits.Packer{fire, hit, &Bullet{}, &TitanBits{}} {
			message.Unpack(bits.NewReader(data))
		}
		if !sound(&fire.Ship) || fire.Weapon > Blast || hit.Weapon > Blast || !(hit.Recoil.Length()+hit.Where.Length() < 1e5) {
			t.Fatalf("got %+v and %+v", fire, hit)
		}
	})
}
