package replay

import (
	"fmt"
	"time"

	"github.com/peerfray/peerfray/engine"
	"github.com/peerfray/peerfray/engine/internal/core"
	"github.com/peerfray/peerfray/engine/motion"
)

const (
	// lookAhead is how early values are handed to the match, so that each is drawn on its way to the
	// next. It leaves most of a track's history for the past.
	lookAhead = 400 * time.Millisecond
	// readAhead is how far the file is read beyond that, for values that were slow to reach the
	// recorder. One that was slower still is shown late, as it was in the match.
	readAhead = 2 * time.Second
	// maxBacklog bounds the memory of the records that have been read ahead.
	maxBacklog = 2 * maxBlock
	// batch is how many records are read before those that are due are played.
	batch = 256
)

// Player plays a replay. It has no clock: to pause, do not advance it, and to change its speed,
// advance it by more or less.
type Player struct {
	// Match is polled and read like any other. It has no seat, so whatever it is asked to send
	// fails with [engine.ErrNotPlaying]. A seek shows as a [engine.Reset].
	Match *engine.Match

	replay   *Replay
	playback *core.Playback
	position time.Duration
	cursor   *cursor
	backlog  *backlog
	sweptAt  time.Duration
	// unread is why the cursor can go no further. It is reported once playback has come that far.
	unread error
	// err stands until the next seek.
	err error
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
	if p.position += max(0, min(by, p.replay.Length-p.position)); p.err == nil {
		p.err = p.catchUp()
	}
	return p.err
}

// Seek jumps to a position, in either direction. It plays on from the checkpoint before that, and
// checks no state hash on the way.
func (p *Player) Seek(position time.Duration) error {
	p.playback.Rewind()
	defer p.playback.Show()
	p.position = max(0, min(position, p.replay.Length))
	// A checkpoint has only the newest update of a value, and a track needs its history.
	if p.err = p.startBefore(p.now() - motion.History); p.err == nil {
		p.err = p.catchUp()
	}
	return p.err
}

func (p *Player) now() time.Duration { return p.replay.start.at + p.position }

func (p *Player) startBefore(at time.Duration) (err error) {
	if err := p.replay.surveyUpTo(at); err != nil {
		return err
	}
	from := p.replay.pointBefore(at)
	p.cursor, p.backlog, p.sweptAt, p.unread = p.replay.cursorAt(from), newBacklog(), from.at, nil
	var records []core.Record
	if from.kept != nil {
		records, err = from.kept.values, p.playback.Resume(from.kept.state)
	} else if from != p.replay.start {
		records, err = p.cursor.checkpoint()
	}
	for i := 0; err == nil && i < len(records); i++ {
		err = p.play(&records[i])
	}
	return err
}

func (p *Player) catchUp() error {
	now := p.now()
	for more := true; more; {
		for i := 0; more && i < batch; i++ {
			more = p.read(now)
		}
		if err := p.backlog.playValues(now+lookAhead, p.play); err != nil {
			return err
		}
		if err := p.backlog.playEvents(now, p.play); err != nil {
			return err
		}
	}
	if p.unread != nil && !ended(p.unread) && p.cursor.reached <= now {
		return p.unread
	}
	return nil
}

// read adds a record to the backlog, unless the file has been read far enough for a time.
func (p *Player) read(now time.Duration) bool {
	full := p.backlog.weight > maxBacklog
	switch reached := p.cursor.reached; {
	case p.unread != nil, reached > now+lookAhead+readAhead, full && reached > now:
		return false
	case full:
		p.unread = p.cursor.blocks.damaged(fmt.Errorf("more than %d MiB of values come between two entries", maxBacklog>>20))
		return false
	}
	record, err := p.cursor.next()
	if p.unread = err; err == nil {
		p.backlog.add(record)
	}
	return err == nil
}

func (p *Player) play(record *core.Record) error {
	if err := p.playback.Play(p.replay.renumber(record)); err != nil {
		return p.replay.damagedAt(record.At, err)
	}
	if record.Entry != nil && record.At > p.sweptAt+core.StrayValue {
		p.sweptAt = record.At
		p.playback.Sweep()
	}
	return nil
}

// driver is a player as its match sees it.
type driver Player

func (d *driver) Now() time.Duration { return (*Player)(d).now() }
func (d *driver) Invite() string     { return "" }
func (d *driver) Wake()              {}
func (d *driver) Wait()              {}
