package host

import (
	"time"

	"github.com/peerfray/peerfray/msgs"
)

// audit compares this peer's state at the last check with the others', and has it repaired.
type audit struct {
	*node
	index uint64
	tag   uint32

	decideAt time.Duration
	decided  bool
	donor    msgs.PlayerID // who has been asked for a state, if anyone
	servedAt map[*peer]time.Duration
}

func (a *audit) begin(index uint64, digest msgs.Hash) {
	a.index, a.tag, a.decideAt, a.decided = index, digest.Tag(), a.now.Awake+auditWait, false
}

func (a *audit) restart() {
	a.index, a.tag, a.donor, a.history.awaitsRepair = 0, 0, msgs.PlayerID{}, false
}

// step asks for a repair if another state is more common than this one.
// The host's state breaks a tie, but the host too can be outvoted.
func (a *audit) step() {
	if a.index == 0 || a.decided || a.now.Awake < a.decideAt {
		return
	}
	reporters, votes := 1, map[uint32]int{a.tag: a.weight(a.id())}
	var donor *peer
	for m := range a.history.latest.Present {
		p := a.peers.run(&m.Contact)
		if p == nil || !a.kin(p) || p.beat.CheckIndex != a.index {
			continue
		}
		reporters++
		votes[p.beat.CheckTag] += a.weight(p.id())
		if p.beat.CheckTag != a.tag && (donor == nil || votes[p.beat.CheckTag] > votes[donor.beat.CheckTag]) {
			donor = p
		}
	}
	if 2*reporters <= len(a.history.voters) {
		return
	}
	a.decided = true
	if a.history.awaitsRepair = donor != nil && votes[donor.beat.CheckTag] > votes[a.tag]; a.history.awaitsRepair {
		a.donor = donor.id()
		a.dispute()
		donor.link.Send(&msgs.ReqState{})
	}
}

// dispute lets a machine look for the cause of a difference, which may lie on either side.
func (a *audit) dispute() {
	if machine, ok := a.history.ledger.Machine.(interface{ Disputed() }); ok {
		machine.Disputed()
	}
}

func (a *audit) weight(player msgs.PlayerID) int {
	if player == a.epoch.Host {
		return 3
	}
	return 2
}

func (a *audit) onReqState(p *peer) {
	if at, served := a.servedAt[p]; served && a.now.Awake-at < CheckEvery/2 || p.link.Backlog() > batchBytes {
		return
	}
	a.servedAt[p] = a.now.Awake
	a.dispute()
	if state, refusal := a.history.snapshot(); refusal == nil {
		p.link.Send(&msgs.SetState{State: state})
	}
}

func (a *audit) onSetState(p *peer, m *msgs.SetState) (repaired bool, err error) {
	if p.id() != a.donor {
		return false, nil
	}
	image, err := ReadImage(m.State)
	if err != nil || !a.history.log.Holds(image.Mark) {
		return false, err // if the log has not got that far, the next check asks again
	}
	err = a.history.repair(image)
	return err == nil, err
}
