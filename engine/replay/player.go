package replay

import (
	"fmt"
	"time"

	"github.com/peerfray/peerfray/engine"
	"github.com/peerfray/peerfray/engine/internal/core"
)

// lookAhead is how early values are handed to the match, so that each is drawn on its way to the
// next. It leaves most of a track's history for the past.
const lookAhead = 400 * time.Millisecond

// Player plays a replay. It has no clock: to pause, do not advance it, and to change its speed,
// advance it by more or less.
type Player struct {
	// Match is polled and read like any other. It has no seat, so whatever it is asked to send
	// fails with [engine.ErrNotPlaying]. A seek shows as a [engine.Reset].
	Match *engine.Match

	replay               *Replay
	playback             *core.Playback
	position             time.Duration
	nextEvent, nextValue int
}

// Play returns a player at the replay's start.
func (r *Replay) Play() (*Player, error) {
	playback, err := r.newPlayback()
	if err != nil {
		return nil, err
	}
	p := &Player{replay: r, playback: playback}
	p.Match = core.NewMatch(&core.Handle{Peer: playback.Peer, Driver: (*driver)(p)}).(*engine.Match)
	return p, p.Seek(0)
}

// Position returns how far into the replay the player is.
func (p *Player) Position() time.Duration { return p.position }

// Advance plays on for a while, or to the end. The match has an event for all that happened.
func (p *Player) Advance(by time.Duration) error {
	p.position = min(p.position+max(0, by), p.replay.Length)
	return p.catchUp()
}

// Seek jumps to a position, in either direction.
func (p *Player) Seek(position time.Duration) error {
	p.playback.Rewind()
	p.position, p.nextEvent, p.nextValue = max(0, min(position, p.replay.Length)), 0, 0
	defer p.playback.Show()
	return p.catchUp()
}

func (p *Player) catchUp() error {
	now := p.replay.start + p.position
	if err := p.play(p.replay.events, &p.nextEvent, now); err != nil {
		return err
	}
	return p.play(p.replay.values, &p.nextValue, now+lookAhead)
}

func (p *Player) play(records []core.Record, next *int, until time.Duration) error {
	for ; *next < len(records) && records[*next].At <= until; *next++ {
		if err := p.playback.Play(&records[*next]); err != nil {
			return fmt.Errorf("the replay is damaged at %v: %w", records[*next].At-p.replay.start, err)
		}
	}
	return nil
}

// driver is a player as its match sees it.
type driver Player

func (d *driver) Now() time.Duration { return d.replay.start + d.position }
func (d *driver) Invite() string     { return "" }
func (d *driver) Wake()              {}
func (d *driver) Wait()              {}
