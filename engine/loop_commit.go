package engine

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"time"

	"github.com/peerfray/peerfray/engine/internal/entity"
	"github.com/peerfray/peerfray/engine/internal/rules"
	"github.com/peerfray/peerfray/msgs"
)

const (
	// privateEvery is how often a private state that has changed is logged, if nothing else is.
	privateEvery = 500 * time.Millisecond
	// commitRoom is what one entry holds of a private state, spawns and despawns together.
	commitRoom = msgs.MaxAction - 256
	// changeOverhead bounds what a spawn or a despawn takes besides its value.
	changeOverhead = 16
)

// commit is what some frames did, apart from moving entities. It is all applied or none, so a
// successor never has a wave without the private state that says that it has been sent.
type commit struct {
	Link             link
	Private          []byte
	Spawns, Despawns []byte // each is an [entity.Report]
}

// link chains the commits. One that was delayed until its sender was the host again must not undo
// what another host did meanwhile.
type link struct{ After, ID uint64 }

func (l link) check(last *uint64) error {
	if *last != l.After {
		return msgs.ErrInvalid.Because("the world has gone on without this commit")
	}
	return nil
}

// log submits what the frames did. It takes several entries only if one cannot hold it.
func (l *Loop[P]) log(m *Match, r *reign[P], work *running) error {
	if len(work.spawns)+len(work.despawns) == 0 && m.polledClock < r.loggedAt+privateEvery {
		return nil
	}
	private, err := l.shape().Encode(r.private)
	if r.loggedAt = m.polledClock; len(private) > commitRoom {
		err = msgs.ErrTooLarge.Because(fmt.Sprintf("a loop's private state of %d bytes exceeds %d", len(private), commitRoom))
	}
	if err != nil || bytes.Equal(private, r.logged) {
		private = nil
	}
	// The others date a spawn's value by its entry, and later frames of this call may have moved it far.
	for i, c := range work.spawns {
		if *c.newest != nil {
			work.spawns[i].Body = *c.newest
		}
	}
	for len(private)+len(work.spawns)+len(work.despawns) > 0 {
		room := commitRoom - len(private)
		spawns := fill(&work.spawns, &room)
		despawns := fill(&work.despawns, &room)
		chain := link{r.last, l.nextID(m, r)}
		request, failure := l.commit.Submit(m, commit{chain, private, encodeChanges(entity.Tell, spawns), encodeChanges(entity.Ask, despawns)})
		if failure != nil {
			r.number = 0
			m.view.revision++ // so that the spawns vanish
			return failure
		}
		for _, c := range append(spawns, despawns...) {
			*c.request = request
		}
		if r.last, r.open = chain.ID, append(r.open, openCommit{request, chain.ID}); private != nil {
			r.logged, private = private, nil
		}
	}
	return err
}

// nextID differs for each commit of each run of each player.
func (l *Loop[P]) nextID(m *Match, r *reign[P]) uint64 {
	sum := msgs.HashOf(fmt.Append(nil, m.view.self, m.view.receipts.last, r.last))
	return binary.BigEndian.Uint64(sum[:])
}

// fill takes as many changes as there is room for. If any is left it uses the room up, so that no
// despawn overtakes its spawn.
func fill(changes *[]change, room *int) (taken []change) {
	n := 0
	for ; n < len(*changes); n++ {
		if *room -= len((*changes)[n].Body) + changeOverhead; *room < 0 {
			break
		}
	}
	taken, *changes = (*changes)[:n:n], (*changes)[n:]
	return taken
}

func encodeChanges(as entity.Purpose, changes []change) []byte {
	if len(changes) == 0 {
		return nil
	}
	report := entity.Report{Purpose: as}
	for _, c := range changes {
		report.Values = append(report.Values, c.Value)
	}
	return report.Encode(msgs.MaxAction)
}

func (l *Loop[P]) quote(_ *P, at Context, c commit) (quote Quote, err error) {
	if at.Player.ID != at.moment.Host {
		return quote, ErrNotHost
	}
	if len(c.Private) > 0 {
		if _, err := l.shape().Decode(c.Private); err != nil {
			return quote, ErrInvalid
		}
	}
	quote.Steps = []Step{{rules.Call{Action: l.follow, Params: &c.Link}}}
	streams := l.commit.game.Streams
	for _, changes := range [][]byte{c.Spawns, c.Despawns} {
		if len(changes) == 0 {
			continue
		}
		report, err := entity.Decode(changes)
		if err != nil {
			return quote, ErrInvalid
		}
		for _, v := range report.Values {
			if int(v.Key.Stream) >= len(streams) {
				return quote, ErrInvalid
			}
			id, kind := EntityID(v.Key.Entity), &streams[v.Key.Stream]
			call := rules.Call{Action: kind.Drop, Params: &id}
			if report.Purpose == entity.Tell {
				call = rules.Call{Action: kind.Spawn, Params: &transfer{ID: id, Value: v.Body}}
			}
			quote.Steps = append(quote.Steps, Step{call})
		}
	}
	return quote, nil
}

func (l *Loop[P]) execute(private *P, _ Context, c commit) {
	if len(c.Private) > 0 {
		decoded, _ := l.shape().Decode(c.Private) // quote has checked it
		*private = *decoded.(*P)
	}
}
