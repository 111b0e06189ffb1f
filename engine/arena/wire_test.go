package arena

import (
	"flag"
	"fmt"
	"math"
	"os"
	"strings"
	"testing"

	"github.com/peerfray/peerfray/engine/internal/rules"
	"github.com/peerfray/peerfray/msgs/bits"
	"github.com/peerfray/peerfray/msgs/ship"
	"github.com/peerfray/peerfray/msgs/space"
	"github.com/peerfray/peerfray/msgs/world"
)

var update = flag.Bool("update", false, "write testdata/vectors.txt again")

// payload is the largest value of one of the arena's definitions, and Forsaken's size for the same job.
type payload struct {
	name, form string
	value      any
	forsaken   int // zero if it has none
}

func payloads() []payload {
	vector, far := space.Vector{X: 100.25, Y: -7, Z: 0.5}, space.Point{X: -4000, Y: 4000, Z: -4000}
	short := ship.Update{
		Position: vector, Velocity: vector, Orientation: space.Quaternion{W: 0.5, X: -0.5, Y: 0.5, Z: 0.5}, Spin: space.Vector{Z: 2}, Bank: 0.25, Room: 3,
		Mode: ship.Flying, Flags: ship.Turbo | ship.CarryingFlag, Hull: 200, Shield: 17, Orbiters: 2, Power: 1, Life: 5,
	}
	full, hit := short, ship.Hit{Weapon: ship.Lance, Damage: 40, Recoil: vector, Life: 5, At: 60_000, Where: vector}
	fullHit, name := hit, strings.Repeat("n", 32)
	full.Full, fullHit.Full = true, true
	return []payload{
		{"ship", "", (*Body)(&short), 40}, {"ship", ", full", (*Body)(&full), 72},
		{"fire", "", &ship.Fire{Ship: short, At: 60_000, Weapon: ship.Spread}, 28}, {"fire", ", full", &ship.Fire{Ship: full, At: 60_000, Weapon: ship.Spread}, 68},
		{"bullet", "", &ship.Bullet{From: vector, Direction: space.Vector{Y: -1}}, 72},
		{"titan_bits", "", &ship.TitanBits{From: vector, Directions: [10]space.Vector{{X: 1}, 9: {Z: -1}}}, 184},
		{"hit", "", &hit, 36}, {"hit", ", full", &fullHit, 56},
		{"shockwave", "", &ship.Shockwave{At: far}, 28}, {"taunt", "", &ship.Taunt{Variant: 3}, 515},
		{"take", "", &world.Take{Pickup: math.MaxUint32}, 8}, {"drop", "", &world.Drop{Item: world.Flag, At: far}, 36},
		{"spend", "", &world.Spend{Item: world.Missiles}, 0}, {"lay_mine", "", &world.LayMine{At: far}, 76},
		{"detonate", "", &world.Detonate{Mine: math.MaxUint32}, 0}, {"died", "", &world.ShipDied{Killer: 16, Weapon: ship.Blast, At: far}, 20},
		{"door", "", &world.OpenDoor{Door: 255}, 12}, {"trip", "", &world.Trip{Trigger: 255}, 0}, {"score", "", &world.Score{}, 515},
		{"status", "", &world.Status{Fighting: true, Team: 4}, 24}, {"bike", "", &world.BikeNum{Bike: 3}, 3},
		{"pet", "", &world.CommandPet{Pet: name, Order: world.Stay, At: far, NewName: name}, 0},
		{"net_settings", "", &world.NetSettings{FullUpdates: true}, 20},
		{"new_round", "", &world.NewRound{Rules: world.Rules{Mode: 3, Variant: 4, Teams: 4, Seconds: 600, ScoreLimit: 300, GoalScore: 200, BountySeconds: 200}, Level: 15}, 64},
		{"warp", "", &world.Warp{Who: 16, Room: 127}, 0}, {"give", "", &world.Give{Who: 16, Item: world.Mines}, 0}, {"swap", "", &world.Swap{A: 1, B: 16}, 0},
		{"adjust", "", &world.Adjust{Who: 16, Stat: world.Gold, Value: math.MinInt32}, 0},
		{"weather", "", &world.SetWeather{Weather: world.Storm, Room: 127, Everywhere: true}, 0},
		{"stop_countdown", "", &stopCountdown{}, 0},
	}
}

// encode returns a payload's bytes, and its plane as the document words it.
func (p payload) encode(game *rules.Game) (body []byte, plane string, err error) {
	for _, message := range game.Messages {
		if message.Name == p.name {
			body, err = message.Encode(p.value)
			return body, map[bool]string{true: "message, reliable", false: "message, unreliable"}[message.Reliable], err
		}
	}
	for _, action := range game.Actions {
		if action.Name == p.name {
			body, err = action.Shape.Encode(p.value)
			return body, "action, for " + string(action.For), err
		}
	}
	var w bits.Writer
	err = game.Streams[0].Shape.Pack(&w, p.value)
	return w.Data(), "stream", err
}

func TestPayloadsAreAsDocumentedAndNoLargerThanForsakens(t *testing.T) {
	d := newDuel(t, Options{})
	document, err := os.ReadFile("../../docs/protocol.md")
	d.ok(err)
	var vectors strings.Builder
	for _, p := range payloads() {
		body, plane, err := p.encode((*rules.Opaque)(d.game).Unwrap())
		d.ok(err)
		fmt.Fprintf(&vectors, "%s%s %x\n", p.name, strings.ReplaceAll(p.form, ", ", "/"), body)
		if p.forsaken > 0 && len(body) > p.forsaken {
			t.Errorf("%s%s takes %d bytes, and Forsaken's %d", p.name, p.form, len(body), p.forsaken)
		}
		if row := fmt.Sprintf("| `%s`%s | %s | %d |", p.name, p.form, plane, len(body)); !strings.Contains(string(document), row) {
			t.Error("missing:", row)
		}
	}
	for _, name := range definitions(d) {
		d.must(strings.Contains(vectors.String(), "\n"+name+" "), "%s has no payload here", name)
	}
	const file = "testdata/vectors.txt"
	if *update {
		d.ok(os.WriteFile(file, []byte(vectors.String()), 0o644))
	}
	golden, err := os.ReadFile(file)
	d.must(string(golden) == vectors.String(), "the wire has changed (%v), to\n%s", err, &vectors)
}
