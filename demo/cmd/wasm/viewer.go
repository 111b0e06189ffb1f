//go:build js

package main

import (
	"fmt"
	"runtime/debug"
	"syscall/js"
	"time"

	"github.com/peerfray/peerfray/demo/internal/game"
	"github.com/peerfray/peerfray/engine/arena"
	"github.com/peerfray/peerfray/engine/chat"
	"github.com/peerfray/peerfray/engine/replay"
)

// Verification runs for verifyFor at a time, and then lets the page draw.
const (
	verifyFor   = 8 * time.Millisecond
	verifyPause = 4 * time.Millisecond
)

// gcPercent is high because a viewer's heap is small, and at the default a seek pays for a collection.
const gcPercent = 300

// viewer plays a replay for the page. Whatever reads the file may have to wait for the network, so
// it runs in a goroutine. Mostly that is done before the page has its thread back.
type viewer struct {
	recorded *replay.Replay
	playback *replay.Player
	fail     func(error)
	verdict  string // of the verification

	// moving says that a goroutine is opening or moving the playback, whose match must not be polled.
	moving bool
	target *time.Duration // of the latest seek, until that begins
	jumped bool           // since the last frame
	shown  *view
}

// watch starts to open a replay. One that does not verify is still shown, as far as it goes.
func (c *client) watch(size int64, read js.Value) {
	v := &viewer{fail: c.fail, moving: true}
	*c = client{viewer: v}
	debug.SetGCPercent(gcPercent)
	go func() {
		g := game.New(arena.Options{})
		var err error
		if v.recorded, err = replay.Open(g.Game, &remoteFile{size: size, read: read}, size); err == nil {
			v.playback, err = v.recorded.Play()
		}
		if err == nil {
			c.player, err = g.Sit(v.playback.Match, game.Watcher, chat.Settings{})
		}
		v.moving = false
		if c.fail(err); err == nil {
			v.verify()
		}
	}()
}

func (v *viewer) verify() {
	var resumed time.Time
	report, err := v.recorded.VerifyWithProgress(func(position time.Duration) error {
		if time.Since(resumed) > verifyFor {
			v.verdict = fmt.Sprintf("Verifying: %d%%", int(100*position.Seconds()/max(1, v.recorded.Length.Seconds())))
			for time.Sleep(verifyPause); v.moving; {
				time.Sleep(verifyPause)
			}
			resumed = time.Now()
		}
		return nil
	})
	if v.verdict = fmt.Sprintf("Verified: %d entries, ending in %v", report.Entries, report.Final); err != nil {
		v.verdict = err.Error()
	}
}

// seek takes the place of any earlier one that has not begun, as when the slider is dragged.
func (c *client) seek(position time.Duration) {
	if v := c.viewer; v != nil && c.playing() {
		if v.target = &position; !v.moving {
			v.move(0)
		}
	}
}

func (v *viewer) move(by time.Duration) {
	v.moving = true
	go func() {
		err := v.playback.Advance(by)
		for v.target != nil {
			target := *v.target
			v.target = nil
			err, v.jumped = v.playback.Seek(target), true
		}
		v.fail(err)
		v.moving = false
	}()
}

func (v *viewer) view() *replayView {
	return &replayView{Position: v.playback.Position().Milliseconds(), Length: v.recorded.Length.Milliseconds(), Verdict: v.verdict, Cut: v.recorded.Cut}
}

// lastScene returns the last picture again, marked so that the page does not draw it.
func (v *viewer) lastScene() scene {
	if v.shown != nil {
		v.shown.Replay.Waiting = true
	}
	return scene{Match: v.shown}
}
