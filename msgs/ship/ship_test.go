package ship

import (
	"math"
	"testing"

	"pgregory.net/rapid"

	"github.com/peerfray/peerfray/msgs/bits"
)

func unpack(data []byte) (u Update, err error) {
	r := bits.NewReader(data)
	u.Unpack(r)
	return u, r.Finish()
}

func pack(u Update) []byte {
	var w bits.Writer
	u.Pack(&w)
	return w.Data()
}

func TestUpdateSurvivesInThreeDimensions(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		number := func(limit float64) float64 { return rapid.Float64Range(-limit, limit).Draw(t, "number") }
		vector := func(limit float64) Vector { return Vector{number(limit), number(limit), number(limit)} }
		q := Quaternion{number(1), number(1), number(1), number(1)}
		length := math.Sqrt(q.W*q.W + q.X*q.X + q.Y*q.Y + q.Z*q.Z)
		if length < 0.01 {
			q, length = Facing(number(math.Pi)), 1
		}
		sent := Update{
			vector(PositionRange.Limit), vector(VelocityRange.Limit), Quaternion{q.W / length, q.X / length, q.Y / length, q.Z / length},
			rapid.Uint8().Draw(t, "hull"), rapid.Uint8().Draw(t, "shield"), rapid.Uint8().Draw(t, "life"),
			rapid.Bool().Draw(t, "thrusting"), rapid.Bool().Draw(t, "invulnerable"),
		}
		got, err := unpack(pack(sent))
		if err != nil || len(pack(sent)) != 18 || got.Position.Sub(sent.Position).Length() > 0.11 || got.Velocity.Sub(sent.Velocity).Length() > 0.87 ||
			got.Orientation.Forward().Sub(sent.Orientation.Forward()).Length() > 0.003 {
			t.Fatalf("%+v came back as %+v, %v", sent, got, err)
		}
		got.Position, got.Velocity, got.Orientation = sent.Position, sent.Velocity, sent.Orientation
		if got != sent {
			t.Fatalf("%+v came back as %+v", sent, got)
		}
	})
}

func FuzzUpdate(f *testing.F) {
	nan := math.NaN()
	f.Add(pack(Update{}))
	f.Add(pack(Update{Position: Vector{nan, math.Inf(1), -1e9}, Orientation: Quaternion{nan, 0, nan, 1}}))
	f.Add([]byte("\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff"))
	f.Fuzz(func(t *testing.T, data []byte) {
		u, _ := unpack(data)
		if !(u.Position.Length() <= 2*PositionRange.Limit && u.Velocity.Length() <= 2*VelocityRange.Limit &&
			math.Abs(u.Orientation.Forward().Length()-1) < 1e-6) {
			t.Fatalf("decoded %+v", u)
		}
	})
}
