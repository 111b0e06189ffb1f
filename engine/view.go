package engine

import (
	"reflect"
	"slices"

	"github.com/peerfray/peerfray/engine/internal/core"
	"github.com/peerfray/peerfray/engine/internal/rules"
	"github.com/peerfray/peerfray/host"
	"github.com/peerfray/peerfray/msgs"
)

// maxUnpolledRequests bounds the requests whose results the game has yet to see.
const maxUnpolledRequests = core.MaxUnpolledEntries

// view is the game's own copy of the ledger. It applies the same entries as the
// protocol's copy, but only inside Poll: so the game reads it without a lock, and
// cannot harm the match by writing to it.
type view struct {
	game    *rules.Game
	self    msgs.Contact
	machine *rules.Machine
	ledger  host.Ledger

	news   []core.News
	events []Event
	open   []pending
	// forecast is the machine with the open requests applied. It is nil until it is needed.
	forecast *rules.Machine
	// dropped is the last forecast to have gone out of date since the game polled.
	dropped *rules.Machine
	// revision rises with every request, snapshot, and change of roster or of host.
	revision uint64

	role     role
	receipts receipts
	// redo is [Match.redo]. So news is never digested under the handle's lock.
	redo func([]loss) *[]Undone

	ready, closed bool
	// spoiled says that this copy differs from the protocol's, and awaits a snapshot.
	spoiled bool
}

// pending is a request of this peer's that has no result yet.
type pending struct {
	request Request
	kind    string
	action  any
	wish    msgs.Wish

	submittedAt uint64 // the view's index then
	earlier     []span // one for each time that the action has been undone
}

func (v *view) init(peer *core.Peer, redo func([]loss) *[]Undone) {
	v.game, v.self, v.redo = peer.Game(), peer.Contact(), redo
	v.machine = rules.NewMachine(v.game, peer.Log())
	v.machine.OnPanic = func(p rules.Panic) { v.emit(Panicked(p)) }
	if protocol, ok := peer.Replica().Ledger().Machine.(*rules.Machine); ok {
		v.machine.ShareLog(protocol)
	}
	v.ledger.Machine = v.machine
}

// fetch takes more news only once the last is used up, so that the peer's limits
// hold for a game that stops half way.
func (v *view) fetch(peer *core.Peer) {
	v.recall()
	if len(v.news) > 0 || v.closed {
		return
	}
	if v.spoiled {
		peer.Resync()
	}
	v.news = peer.TakeNews()
}

func (v *view) next() (Event, bool) {
	for len(v.events) == 0 {
		if !v.digestNews() {
			return nil, false
		}
	}
	event := v.events[0]
	v.events = v.events[1:]
	return event, true
}

func (v *view) emit(event Event) { v.events = append(v.events, event) }

// digestNews turns one piece of news into events, and reports whether there was one.
func (v *view) digestNews() bool {
	if len(v.news) == 0 {
		return false
	}
	item := v.news[0]
	v.news[0], v.news = core.News{}, v.news[1:]
	switch {
	case item.Entry != nil && !v.spoiled:
		v.apply(item.Entry)
		v.spoiled = item.Entry.Check != nil && v.ledger.Digest() != item.Digest
	case item.Snapshot != nil:
		v.restore(item.Snapshot)
	case item.Message != nil:
		m := item.Message
		v.emit(Received{From: m.From, Kind: v.game.Messages[m.Kind].Name, Value: pointee(m.Value)})
	case item.Missed != nil:
		v.emit(Missed(*item.Missed))
	case item.Panic != nil:
		v.emit(Panicked(*item.Panic))
	case item.Ended:
		v.closed, v.news = true, nil
		v.loseRequests(^uint64(0))
		v.emit(Closed{item.Err})
	}
	return true
}

func pointee(pointer any) any {
	if pointer == nil {
		return nil
	}
	return reflect.ValueOf(pointer).Elem().Interface()
}

func (v *view) apply(e *msgs.Entry) {
	before := v.ledger.Time
	outcome := v.ledger.Apply(e)
	if v.dropForecast(); e.Request != nil || e.View != nil || len(outcome.Left)+len(outcome.Joined) > 0 {
		v.revision++
	}
	confirmed := Confirmed{Index: e.Index, Hash: e.Hash, Kind: "tick", Player: e.Epoch.Host}
	var refused *Refused
	switch {
	case e.View != nil:
		confirmed.Kind = "view"
		v.emit(HostChanged{Host: e.Epoch.Host, Epoch: e.Epoch.Counter, Forked: e.View.Forked})
	case e.Join != nil:
		confirmed.Kind, confirmed.Player = "join", e.Join.Contact.Player
	case e.Leave != nil:
		confirmed.Kind, confirmed.Player = "leave", e.Leave.Player
	case e.Check != nil:
		confirmed.Kind = "check"
	case e.Request != nil:
		refused = v.describeRequest(&confirmed, e.Request, &outcome)
	case e.Vote != nil: // games never see votes, so it stays a tick
	case e.Promote != nil:
		confirmed.Kind, confirmed.Subject, confirmed.Result = msgs.Promote.String(), *e.Promote, Result{Status: OK}
	}
	v.emit(confirmed)
	if refused != nil {
		v.emit(*refused)
	}
	for _, m := range outcome.Left {
		v.emit(Left{playerOf(&m), m.Reason.String()})
	}
	for _, m := range outcome.Joined {
		v.emit(Joined{playerOf(&m)})
	}
	for _, was := range outcome.Renamed {
		v.emit(Renamed{playerOf(v.ledger.Roster.Find(was.Contact.Player)), was.Name})
	}
	v.followRole(before, false)
}

// engineKinds are the values of Confirmed.Kind that no action may have as its name. The list cannot
// grow, since a game may already use any other.
var engineKinds = []string{
	"view", "join", "leave", "check", "tick", "refused", "kick", "ban", "unban", "promote", "demote", "rename", "rate", "handover",
}

// describeRequest fills in the event for a request's entry. It returns the refusal
// if the request was this peer's own and failed.
func (v *view) describeRequest(confirmed *Confirmed, request *msgs.Request, outcome *host.Outcome) *Refused {
	verdict, _ := outcome.Action.(*rules.Verdict)
	confirmed.Player, confirmed.Result = request.Player, resultOf(verdict, outcome.Refusal)
	switch {
	case outcome.Refusal != nil:
		confirmed.Kind, confirmed.Result = "refused", Result{Status: "refused"} // why is for the sender alone
	case verdict == nil:
		confirmed.Kind, confirmed.Subject = request.Wish.Amendment.Verb.String(), request.Wish.Amendment.Player
	default:
		confirmed.Kind, confirmed.Action = verdict.Action.Name, pointee(verdict.Params)
	}
	if request.Player != v.self.Player || request.Incarnation != v.self.Incarnation {
		return nil
	}
	v.loseRequests(request.Number - 1)
	if len(v.open) == 0 || v.open[0].request != Request(request.Number) {
		return nil // it has already been reported as lost
	}
	own := v.closeRequest()
	if outcome.Refusal != nil {
		return &Refused{own.request, own.kind, own.action, resultOf(verdict, outcome.Refusal), outcome.Refusal}
	}
	confirmed.Request = own.request
	if verdict == nil || !verdict.Action.Unmissed {
		v.receipts.add(receipt{own, confirmed.Result, confirmed.Index, v.seat().Since})
	}
	return nil
}

func (v *view) closeRequest() pending {
	oldest := v.open[0]
	v.open[0], v.open = pending{}, v.open[1:]
	v.dropForecast()
	return oldest
}

func (v *view) loseRequests(upTo uint64) {
	for len(v.open) > 0 && uint64(v.open[0].request) <= upTo {
		lost := v.closeRequest()
		v.emit(Refused{lost.request, lost.kind, lost.action, resultOf(nil, msgs.ErrOutcomeLost), msgs.ErrOutcomeLost})
	}
}

// awaits reports whether a request is still open.
func (v *view) awaits(request Request) bool { return len(v.open) > 0 && request >= v.open[0].request }

// seat returns this player's, or nil.
func (v *view) seat() *host.Member { return v.ledger.Roster.Seated(v.self.Player, v.self.Incarnation) }

// seatIn returns this run's seat in a roster, present or waiting, or nil.
func (v *view) seatIn(roster *host.Roster) *host.Member {
	if m := roster.Find(v.self.Player); m != nil && m.Contact == v.self {
		return m
	}
	return nil
}

func (v *view) restore(snapshot *core.Snapshot) {
	before := v.ledger
	image, err := host.ReadImage(snapshot.State)
	if err == nil {
		err = v.ledger.Restore(image)
	}
	if err != nil {
		// Only a type whose own Unmarshal rejects its own Marshal can get here.
		v.spoiled = true
		return
	}
	losses, incomplete := v.receipts.settle(snapshot, v.seatIn(&before.Roster), v.seatIn(&v.ledger.Roster))
	switch index := v.ledger.Mark.Index; {
	case !v.ready:
		v.emit(Ready{})
	case snapshot.Cause == host.CaughtUp && !v.spoiled && len(losses) == 0 && !incomplete:
		v.emit(CaughtUp{index})
	default:
		desync := snapshot.Cause == host.Repaired || snapshot.Cause == host.CaughtUp && v.spoiled
		v.emit(Reset{Index: index, Desync: desync, Incomplete: incomplete, undone: v.redo(losses)})
	}
	if epoch := v.ledger.Epoch; v.ready && epoch != before.Epoch {
		v.emit(HostChanged{Host: epoch.Host, Epoch: epoch.Counter})
	}
	v.ready, v.spoiled = true, false
	v.dropForecast()
	v.revision++
	v.reportDifference(&before.Roster, &v.ledger.Roster)
	v.loseRequests(snapshot.Closed)
	v.followRole(v.ledger.Time, snapshot.Cause != host.CaughtUp || v.ledger.Epoch != before.Epoch)
}

// reportDifference emits the joins and leaves that a snapshot skipped.
func (v *view) reportDifference(before, after *host.Roster) {
	same := func(m *host.Member, in *host.Roster) bool {
		return slices.ContainsFunc(in.Members, func(other host.Member) bool {
			return other.Present && other.Contact == m.Contact && other.Seat == m.Seat
		})
	}
	for m := range before.Present {
		if same(m, after) {
			continue
		}
		reason := msgs.LeftTimeout
		if now := after.Find(m.Contact.Player); now != nil && now.Present {
			reason = msgs.LeftRejoining
		} else if now != nil {
			reason = now.Reason
		}
		v.emit(Left{playerOf(m), reason.String()})
	}
	for m := range after.Present {
		if !same(m, before) {
			v.emit(Joined{playerOf(m)})
		}
	}
}
