package enginetest

import (
	"errors"
	"fmt"
	"hash/maphash"
	"slices"
	"time"

	"github.com/peerfray/peerfray/engine"
	"github.com/peerfray/peerfray/engine/internal/core"
	"github.com/peerfray/peerfray/engine/internal/mesh"
	"github.com/peerfray/peerfray/host"
	"github.com/peerfray/peerfray/msgs"
)

// watch is what the checker remembers of one run of one peer.
type watch struct {
	mark           msgs.Mark
	agreed         agreement
	heal           *heal     // the last reset, until it has been judged
	steppedAt      msgs.Mark // the mark after the last step
	logLength      int       // likewise
	fresh          []*record // confirmed in this step
	confirmedAt    time.Duration
	role           msgs.Beat // the last beat, less what changes all the time
	resting, tight bool      // the mesh, after the last step
	matchTime      time.Duration
	streams        map[streamOf]int // how far into each history of values

	// As the game has seen it:
	ready    bool
	players  map[engine.PlayerID]bool
	answered engine.Request
	jumped   bool // since the last entry, there was a snapshot
	// misbehaves says that the test sends bad input to or from this peer.
	misbehaves bool
}

type streamOf struct {
	owner msgs.Contact
	key   msgs.ValueKey
}

var valueSeed = maphash.MakeSeed()

// Streamed checks that a stream's values arrive in the order in which they were published.
func (r *run) Streamed(from msgs.Contact, value msgs.ValueKey, body []byte) {
	key, sum, published := streamOf{from, value}, maphash.Bytes(valueSeed, body), r.sim.checker.published
	if from == r.core.Contact() {
		r.checkOwner(value)
		published[key] = append(published[key], sum)
		return
	}
	w := &r.watch
	if w.streams == nil {
		w.streams = map[streamOf]int{}
	}
	ahead := slices.Index(published[key][w.streams[key]:], sum)
	if ahead < 0 {
		r.Fail(fmt.Errorf("stream %d of %s went back to an older value", value.Stream, from.Address))
		return
	}
	w.streams[key] += ahead
}

// StartedAgain counts a session that has.
func (r *run) StartedAgain(msgs.Contact) { r.sim.report.SessionRestarts++ }

func (r *run) checkStep() {
	r.checkRole()
	replica, network := r.core.Replica(), r.core.Mesh()
	if len(r.watch.fresh) > 0 && replica.LogLength() < r.watch.logLength && r.watch.fresh[0].parent.mark == r.watch.steppedAt {
		r.sim.report.Compactions++
	}
	r.watch.logLength, r.watch.steppedAt = replica.LogLength(), r.watch.mark
	r.checkSequence()
	countRise(&r.sim.report.Rests, &r.watch.resting, network.Links() > 0 && network.Resting())
	countRise(&r.sim.report.FullUplinks, &r.watch.tight, network.Tight())
	now := replica.MatchTime(r.Now())
	if r.core.Ready() && (now < r.watch.matchTime || now < replica.Ledger().Time) {
		r.Fail(fmt.Errorf("match time went back to %v", now))
	}
	r.watch.matchTime = now

	switch {
	case replica.LogLength() > host.MaxLogEntries, replica.OpenRequests() > host.MaxOpenRequests,
		r.core.Unpolled() > core.MaxUnpolledEntries, network.Links() > mesh.MaxLinks,
		len(network.Sessions()) > mesh.MaxSessions+msgs.MaxPlayers:
		r.Fail(errors.New("a log, queue or table is past its limit"))
	case !r.watch.misbehaves && network.Drops[mesh.DropMalformed]+network.Drops[mesh.DropFlood] > 0:
		r.Fail(fmt.Errorf("took a correct peer's input for bad: %v", network.Drops))
	}
}

func countRise(count *int, was *bool, is bool) {
	if is && !*was {
		*count++
	}
	*was = is
}

func (r *run) checkRole() {
	s, beat := r.sim, r.core.Replica().Beat()
	beat.Held, beat.Confirmed, beat.CheckIndex, beat.CheckTag, beat.Hears = 0, 0, 0, 0, 0
	beat.Doubts, beat.Oldest, beat.Blocks = false, 0, 0
	if beat == r.watch.role {
		return
	}
	if beat.Stint > r.watch.role.Stint && beat.Epoch != r.watch.role.Epoch {
		s.report.Heals++
	}
	if beat.Hosting && beat.Lineage != r.watch.role.Lineage {
		s.checker.idleBefore[beat.Lineage] = s.Now() - r.watch.confirmedAt
	}
	r.watch.role = beat
	s.tracef("%s is %v in epoch %v, lineage %d/%08x of %d, stint %d, hosting %t, leaving %t", r.Name, beat.Standing,
		r.core.Replica().Epoch(), beat.Lineage.Depth, beat.Lineage.Tag, beat.Size, beat.Stint, beat.Hosting, beat.Leaving)
	if beat.Leaving {
		s.checker.goodbyes[r.core.Contact()] = true
	}
	if beat.Hosting {
		at, self := office{beat.Lineage, beat.Epoch.Counter}, r.core.Contact().Player
		if other, taken := s.checker.hosts[at]; taken && other != self {
			r.Fail(fmt.Errorf("epoch %d has two hosts", at.counter))
		}
		s.checker.hosts[at] = self
	}
}

// checkEvent checks what the game is told.
func (r *run) checkEvent(event engine.Event) {
	w := &r.watch
	switch e := event.(type) {
	case engine.Ready:
		w.ready, w.players = true, map[engine.PlayerID]bool{}
	case engine.Joined:
		r.checkPresence(e.Player, true)
	case engine.Left:
		r.checkPresence(e.Player, false)
	case engine.CaughtUp:
		w.jumped = true
	case engine.Reset:
		if w.jumped = true; e.Desync && !r.sim.checker.tampered && !r.sim.checker.corrupted {
			r.Fail(fmt.Errorf("by entry %d: %w", e.Index, r.sim.divergence()))
		}
	case engine.Refused:
		r.checkAnswer(e.Request)
		if closed, _ := r.core.Closed(); errors.Is(e.Err, engine.ErrOutcomeLost) && !w.jumped && !closed {
			r.Fail(fmt.Errorf("request %d was lost for no reason", e.Request))
		}
	case engine.Confirmed:
		r.checkConfirmed(e)
	}
}

func (r *run) checkConfirmed(e engine.Confirmed) {
	r.watch.jumped = false
	if e.Request != 0 {
		r.checkAnswer(e.Request)
	}
	if invariant := r.sim.options.Invariant; invariant != nil {
		if err := invariant(r.match); err != nil {
			r.Fail(fmt.Errorf("after entry %d (%s): %w", e.Index, e.Kind, err))
		}
	}
	if e.Kind == "check" {
		r.countRelays()
	}
}

func (r *run) checkPresence(player engine.Player, present bool) {
	if r.watch.players[player.ID] == present {
		r.Fail(fmt.Errorf("told twice that %s is present: %t", player.Name, present))
	}
	r.watch.players[player.ID] = present
}

func (r *run) checkAnswer(request engine.Request) {
	if r.watch.answered++; request != r.watch.answered {
		r.Fail(fmt.Errorf("request %d ended when it was the turn of %d", request, r.watch.answered))
	}
}

func (r *run) countRelays() {
	for _, s := range r.core.Mesh().Sessions() {
		pair := [2]string{string(r.address), s.Contact().Address}
		if pair[0] < pair[1] && s.Route() == mesh.RoutePeer && !r.sim.checker.relayed[pair] {
			r.sim.checker.relayed[pair] = true
			r.sim.report.Relays++
		}
	}
}
