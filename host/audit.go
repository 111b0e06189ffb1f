package host

import (
	"time"

	"github.com/peerfray/peerfray/msgs"
)

// audit compares this peer's state at the last check with the others'.
type audit struct {
	index uint64
	tag   uint32

	decideAt time.Duration
	decided  bool
	donor    msgs.PlayerID // who has been asked for a state, if anyone
}

func (a *audit) begin(index uint64, digest msgs.Hash, now time.Duration) {
	*a = audit{index: index, tag: digest.Tag(), decideAt: now + auditWait, donor: a.donor}
}

// compareStates asks for a repair if another state is more common than this one.
// The host's state breaks a tie, but the host too can be outvoted.
func (r *Replica) compareStates() {
	a := &r.audit
	if a.index == 0 || a.decided || r.now.Awake < a.decideAt {
		return
	}
	reporters, votes := 1, map[uint32]int{a.tag: r.auditWeight(r.id())}
	var donor *peer
	for m := range r.latest.Present {
		p := r.voter(m)
		if p == nil || !r.kin(p) || p.beat.CheckIndex != a.index {
			continue
		}
		reporters++
		votes[p.beat.CheckTag] += r.auditWeight(p.id())
		if p.beat.CheckTag != a.tag && (donor == nil || votes[p.beat.CheckTag] > votes[donor.beat.CheckTag]) {
			donor = p
		}
	}
	if 2*reporters <= r.latest.Size() {
		return
	}
	a.decided = true
	if donor != nil && votes[donor.beat.CheckTag] > votes[a.tag] {
		a.donor = donor.id()
		donor.link.Send(&msgs.ReqState{})
	}
}

func (r *Replica) auditWeight(player msgs.PlayerID) int {
	if player == r.epoch.Host {
		return 3
	}
	return 2
}

func (r *Replica) onReqState(p *peer) {
	if r.now.Awake < p.servedAt || p.link.Backlog() > batchBytes {
		return
	}
	p.servedAt = r.now.Awake + CheckEvery/2
	if state, refusal := r.snapshot(); refusal == nil {
		p.link.Send(&msgs.SetState{State: state})
	}
}

// onSetState replaces the state and keeps the log, which was never in doubt and
// which others may be counting on.
func (r *Replica) onSetState(p *peer, m *msgs.SetState) error {
	if p.id() != r.audit.donor {
		return nil
	}
	image, err := ReadImage(m.State)
	if err != nil || !r.log.holds(image.Mark) {
		return err // if the log has not got that far, the next check asks again
	}
	confirmed := r.confirmed()
	if err := r.ledger.Restore(image); err != nil {
		return err
	}
	for r.confirmed() < confirmed {
		r.ledger.Apply(r.log.at(r.confirmed() + 1))
	}
	r.restored(Repaired)
	return nil
}
