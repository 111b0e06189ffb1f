//go:build !js

package online

import (
	"log"
	"log/slog"
	"slices"
	"strings"
	"testing"

	"github.com/peerfray/peerfray/engine"
)

func TestWithNoLogOnlyErrorsReachTheDefaultLogger(t *testing.T) {
	tb := newTable(t)
	tear := engine.NewAction(tb.game.paper, "tear", engine.Rules[[]byte, struct{}]{
		Execute: func(*[]byte, engine.Context, struct{}) { panic("torn") },
	})
	var logged strings.Builder
	logger, output, flags := slog.Default(), log.Writer(), log.Flags()
	t.Cleanup(func() {
		slog.SetDefault(logger)
		log.SetOutput(output) // SetDefault redirects package log, and does not put it back
		log.SetFlags(flags)
	})
	slog.SetDefault(slog.New(slog.NewTextHandler(&logged, &slog.HandlerOptions{Level: slog.LevelDebug})))

	d := tb.enter("", Options{})
	d.log.Warn("a warning")
	d.log.With("peer", 1).WithGroup("link").Error("an error", "to", 2)
	_, err := tear.Submit(d.match, struct{}{})
	tb.ok(err)
	tb.until("the game is told", func() bool { return len(eventsOf[engine.Panicked](tb, d.match)) > 0 })
	d.match.Close()

	lines := slices.Collect(strings.Lines(logged.String()))
	if len(lines) != 2 || !strings.Contains(lines[0], "peer=1 link.to=2") ||
		!strings.Contains(lines[1], "rule=tear.Execute panic=torn") || !strings.Contains(lines[1], "log_test.go") {
		t.Errorf("the log holds %q", lines)
	}
}
