package replay

import (
	"time"

	"github.com/peerfray/peerfray/engine/internal/core"
	"github.com/peerfray/peerfray/msgs"
)

const (
	// maxKept bounds the memory of the checkpoints made for a file that has none. Beyond it, every
	// other one is dropped.
	maxKept = 32 << 20
	// maxValueLead is the most that a value's time is believed to be ahead of the events around it.
	maxValueLead = time.Minute
)

// kept is a checkpoint in memory, with what a cursor needs to go on from it.
type kept struct {
	state   []byte // as [core.Playback.State] gives it
	values  []core.Record
	coder   coder
	reached time.Duration
	weight  int
}

// survey goes through records in the file's order, and so knows what a checkpoint would hold at
// each. If the file has none, it leaves some in memory as it goes.
type survey struct {
	replay   *Replay
	cursor   *cursor
	playback *core.Playback
	latest   latest
	keepAt   int64 // the offset from which the next checkpoint is due
}

func (r *Replay) newSurvey(from point) (*survey, error) {
	playback, err := r.newPlayback()
	return &survey{replay: r, cursor: r.cursorAt(from), playback: playback, keepAt: from.offset + minSpacing}, err
}

// play must be given each record as the cursor reads it.
func (s *survey) play(record *core.Record) (err error) {
	if record.Value != nil {
		err = s.playback.CheckValue(s.replay.renumber(record))
	} else {
		err = s.playback.Play(s.replay.renumber(record))
	}
	switch s.latest.note(record); {
	case err != nil:
		return err
	case s.latest.count > maxValues:
		return errTooManyValues
	case hasCheckpoints(s.replay.format) || s.cursor.inBlock || s.cursor.blocks.end < s.keepAt:
		return nil
	}
	return s.keep()
}

// sweep forgets the values that the recorder did. They are kept as the file numbers them.
func (s *survey) sweep() {
	showable := s.playback.Showable()
	s.latest.sweep(func(from msgs.Contact, key msgs.ValueKey) bool {
		key.Stream = uint8(s.replay.numbering.Streams.Find(int(key.Stream)))
		return showable(from, key)
	})
}

func (s *survey) keep() error {
	state, err := s.playback.State()
	if err != nil {
		return err
	}
	s.sweep()
	c := s.cursor
	k := &kept{state: state, values: s.latest.records(), coder: c.coder, reached: c.reached, weight: len(state)}
	for i := range k.values {
		k.weight += k.values[i].Weight()
	}
	// The updates that its values replaced are lost to it, so it serves only from the last of those.
	at := max(c.reached, min(c.newestValue, c.reached+maxValueLead))
	s.keepAt = s.replay.add(point{at: at, offset: c.blocks.end, kept: k})
	return nil
}

// add takes a checkpoint unless another survey has been that far, and returns where the next is due.
func (r *Replay) add(p point) (next int64) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	points := r.index.points
	if last := points[len(points)-1]; p.offset > last.offset {
		p.at = max(p.at, last.at)
		points, r.keptBytes = append(points, p), r.keptBytes+p.kept.weight
	}
	if r.keptBytes > maxKept && len(points) > 2 {
		thinned := []point{points[0]}
		r.keptBytes, r.thinnings = 0, r.thinnings+1
		for i := len(points)%2 + 1; i < len(points); i += 2 { // the last stays
			thinned, r.keptBytes = append(thinned, points[i]), r.keptBytes+points[i].kept.weight
		}
		points = thinned
	}
	r.index.points = points
	return points[len(points)-1].offset + max(minSpacing<<r.thinnings, spacingAfter(p.kept.weight))
}

// surveyUpTo makes the checkpoints that a file lacks, as far as a time.
func (r *Replay) surveyUpTo(at time.Duration) error {
	r.mutex.Lock()
	from := r.index.points[len(r.index.points)-1]
	r.mutex.Unlock()
	if hasCheckpoints(r.format) || from.at >= at {
		return nil
	}
	s, err := r.newSurvey(from)
	if err != nil {
		return err
	}
	if s.playback.Rewind(); from.kept != nil {
		err = s.playback.Resume(from.kept.state)
		s.latest.reached, s.keepAt = from.kept.reached, r.add(from)
		for i := range from.kept.values {
			s.latest.note(&from.kept.values[i])
		}
	}
	for err == nil && s.cursor.reached < at {
		var record core.Record
		if record, err = s.cursor.next(); ended(err) {
			return nil
		} else if err == nil {
			if err := s.play(&record); err != nil {
				return r.damagedAt(record.At, err)
			}
		}
	}
	return err
}
