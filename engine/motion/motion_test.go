package motion

import (
	"math"
	"testing"
	"time"

	"github.com/peerfray/peerfray/msgs/space"
)

const ms = time.Millisecond

func x(t *Track[int], at time.Duration) float64 {
	_, pose, _ := t.At(at)
	return pose.Position.X
}

func near(a, b, within float64) bool { return math.Abs(a-b) <= within }

func TestTrackFollowsACurveAndTurnsTheShortWay(t *testing.T) {
	orbit := func(at time.Duration) Pose {
		angle := 3 * at.Seconds()
		return Pose{Position: space.Facing(angle).Forward().Scale(100), Velocity: space.Facing(angle + math.Pi/2).Forward().Scale(300), Orientation: space.Facing(math.Remainder(angle, 2*math.Pi))}
	}
	var track Track[int]
	for i := range 15 {
		track.Add(time.Duration(i)*100*ms, i, orbit(time.Duration(i)*100*ms))
	}
	for at := time.Duration(0); at < 1400*ms; at += 7 * ms {
		value, pose, _ := track.At(at)
		if want := orbit(at); value != int(at/(100*ms)) || pose.Position.Distance(want.Position) > 0.01 || pose.Orientation.TurnTo(want.Orientation).Length() > 1e-6 {
			t.Fatalf("at %v: %d, %+v, and wanted %+v", at, value, pose, want)
		}
	}
}

func TestReckoningIsBounded(t *testing.T) {
	var track Track[int]
	if _, _, ok := track.At(0); ok {
		t.Error("an empty track has a pose")
	}
	track.Add(0, 0, Pose{Velocity: space.Vector{X: 100}})
	if !near(x(&track, 100*ms), 10, 1e-9) || !near(x(&track, time.Hour), 25, 1e-9) || x(&track, -time.Second) != 0 {
		t.Errorf("got %v, then %v", x(&track, 100*ms), x(&track, time.Hour))
	}
}

func TestBodyAtRestStaysUntilJustBeforeItsNews(t *testing.T) {
	var track Track[int]
	track.Add(0, 0, Pose{})
	track.Add(50*ms, 0, Pose{})
	track.Add(time.Second, 0, Pose{Position: space.Vector{X: 10}})
	if x(&track, 900*ms) != 0 || !near(x(&track, 975*ms), 5, 1) {
		t.Errorf("got %v, then %v", x(&track, 900*ms), x(&track, 975*ms))
	}
}

func TestUnsoundPosesAreIgnored(t *testing.T) {
	var track Track[int]
	track.Add(0, 0, Pose{Position: space.Vector{X: 1}})
	track.Add(ms, 0, Pose{Position: space.Vector{X: math.NaN()}})
	track.Add(2*ms, 0, Pose{Spin: space.Vector{Z: math.Inf(1)}})
	if x(&track, time.Second) != 1 {
		t.Errorf("got %v", x(&track, time.Second))
	}
}

// drawn feeds a follower thirty updates a second that take 40 ms, and draws it a hundred times a second.
func drawn(until time.Duration, update func(at time.Duration) (Pose, bool)) (xs []float64) {
	var f Follower[int]
	for now := time.Duration(0); now < until; now += 10 * ms {
		if sent := now - 40*ms; sent >= 0 && sent%(30*ms) == 0 {
			if pose, arrives := update(sent); arrives {
				f.Arrive(sent, now, 0, pose)
			}
		}
		if _, pose, _, ok := f.Draw(now); ok {
			xs = append(xs, pose.Position.X)
		}
	}
	return xs
}

func TestWrongGuessIsBlendedAway(t *testing.T) {
	// It stops dead at 100, and the next half second of updates is lost.
	xs := drawn(3*time.Second, func(at time.Duration) (Pose, bool) {
		if at < time.Second {
			return Pose{Position: space.Vector{X: 100 * at.Seconds()}, Velocity: space.Vector{X: 100}}, true
		}
		return Pose{Position: space.Vector{X: 100}}, at > 1500*ms
	})
	overshot := false
	for i := range xs[1:] {
		if overshot = overshot || xs[i] > 115; !near(xs[i], xs[i+1], 2.5) {
			t.Fatalf("frame %d jumps from %v to %v", i, xs[i], xs[i+1])
		}
	}
	if !overshot || !near(xs[len(xs)-1], 100, 0.01) {
		t.Errorf("it ends at %v; overshot: %t", xs[len(xs)-1], overshot)
	}
}

func TestBodyDoesNotDashAfterItsWorldHasStoodStill(t *testing.T) {
	// It moves at 100, and nobody runs it for 400 ms, as when the host changes.
	xs := drawn(4*time.Second, func(at time.Duration) (Pose, bool) {
		run := at - min(max(at-time.Second, 0), 400*ms)
		return Pose{Position: space.Vector{X: 100 * run.Seconds()}, Velocity: space.Vector{X: 100}}, at < time.Second || at > 1400*ms
	})
	for i := range xs[1:] {
		if step := xs[i+1] - xs[i]; step < -0.5 || step > 1.5 {
			t.Fatalf("frame %d moves by %v, where 1 is usual", i, step)
		}
	}
}

func TestTeleportIsNotBlended(t *testing.T) {
	xs := drawn(2*time.Second, func(at time.Duration) (Pose, bool) {
		if at < time.Second {
			return Pose{}, true
		}
		return Pose{Position: space.Vector{X: 500}, Teleports: 1}, true
	})
	for _, x := range xs {
		if x != 0 && x != 500 || xs[len(xs)-1] != 500 {
			t.Fatalf("it was drawn at %v", x)
		}
	}
}
