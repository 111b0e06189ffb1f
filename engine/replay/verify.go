package replay

import (
	"bytes"
	"fmt"
	"slices"
	"time"

	"github.com/peerfray/peerfray/engine"
)

// Report says what [Replay.Verify] went through.
type Report struct {
	// Entries had their chain hashes recomputed, and States their state hashes.
	Entries, States int
	HostChanges     int
	// Final is the hash of the state at the end, as the file's format computes it. So a file gives
	// the same one in every version of peerfray.
	Final engine.Hash
}

// Verify runs the game's rules over the whole replay, and fails at the first hash that differs
// from the recorded one. It also makes each checkpoint and the index again, and compares them.
func (r *Replay) Verify() (report Report, err error) {
	return r.VerifyWithProgress(func(time.Duration) error { return nil })
}

// VerifyWithProgress is [Replay.Verify], and tells a function how far it has come after each entry.
// If the function returns an error, it stops with that.
func (r *Replay) VerifyWithProgress(progress func(position time.Duration) error) (report Report, err error) {
	s, err := r.newSurvey(r.start)
	if err != nil {
		return report, err
	}
	v := &verifier{survey: s, found: index{points: []point{r.start}}}
	s.cursor.passes = v.check
	for {
		record, err := s.cursor.next()
		if ended(err) {
			report.States, report.Final = s.playback.Checked()
			return report, v.checkEnd()
		} else if err != nil {
			return report, err
		}
		if err := s.play(&record); err != nil {
			return report, r.unverified(record.At, err)
		}
		if record.Entry == nil {
			continue
		}
		if report.Entries++; record.Entry.View != nil {
			report.HostChanges++
		}
		if err := progress(s.cursor.reached - r.start.at); err != nil {
			return report, err
		}
	}
}

func (r *Replay) unverified(at time.Duration, err error) error {
	return fmt.Errorf("the replay does not verify at %v: %w%s", at-r.start.at, err, r.versionHint())
}

// verifier checks what a seek relies on and playing skips.
type verifier struct {
	*survey
	found index
}

func (v *verifier) check(kind byte, content []byte) error {
	if v.found.end = v.cursor.reached; kind == indexBlock {
		if !bytes.Equal(content, v.found.pack()) {
			return v.cursor.blocks.damaged(errIndex)
		}
		return nil
	}
	snapshot, err := v.playback.Snapshot(v.replay.format)
	if err != nil {
		return err
	}
	snapshot.At = checkpointTime(content)
	v.latest.note(&snapshot)
	v.sweep()
	offset := v.cursor.blocks.start
	if !bytes.Equal(content, slices.Concat(packCheckpoint(snapshot, v.latest.records())...)) {
		return v.replay.unverified(snapshot.At, fmt.Errorf("the checkpoint at byte %d differs from what the records before it give", offset))
	}
	v.found.points = append(v.found.points, point{at: v.cursor.reached, offset: offset})
	return nil
}

// checkEnd compares the index in use, which a file with checkpoints never changes.
func (v *verifier) checkEnd() error {
	r := v.replay
	if hasCheckpoints(r.format) && (r.index.end != v.cursor.reached || !slices.Equal(r.index.points, v.found.points)) {
		return r.unverified(v.cursor.reached, errIndex)
	}
	return nil
}
