package game

import (
	"slices"
	"testing"

	"github.com/peerfray/peerfray/engine"
)

func TestPanicIsToldOnceForEachRule(t *testing.T) {
	var n narrator
	for _, rule := range []string{"arena.Tick", "take.Execute", "arena.Tick"} {
		n.handle(engine.Panicked{Rule: rule, Message: "boom"})
	}
	if want := []Notice{
		{"match", "The game has a bug in arena.Tick, which had no effect: boom"},
		{"match", "The game has a bug in take.Execute, which had no effect: boom"},
	}; !slices.Equal(n.notices, want) {
		t.Errorf("it told %q", n.notices)
	}
}
