package host

import (
	"time"

	"github.com/peerfray/peerfray/msgs"
)

// stateCheck compares this peer's state at the last check with the others', and has it repaired.
type stateCheck struct {
	*node
	index uint64
	tag   uint32

	decideAt   time.Duration
	decided    bool
	repairFrom msgs.PlayerID // who has been asked for a state, if anyone
	servedAt   map[*peer]time.Duration
}

func (s *stateCheck) begin(index uint64, digest msgs.Hash) {
	s.index, s.tag, s.decideAt, s.decided = index, digest.Tag(), s.now.Awake+stateCheckWait, false
}

func (s *stateCheck) restart() {
	s.index, s.tag, s.repairFrom, s.history.awaitsRepair = 0, 0, msgs.PlayerID{}, false
}

// step asks for a repair if another state is more common than this one.
// The host's state breaks a tie, but the host too can be outvoted.
func (s *stateCheck) step() {
	if s.index == 0 || s.decided || s.now.Awake < s.decideAt {
		return
	}
	reporters, votes := 1, map[uint32]int{s.tag: s.weight(s.id())}
	var repairFrom *peer
	for m := range s.history.latest.Present {
		p := s.peers.run(&m.Contact)
		if p == nil || !s.onSameSide(p) || p.beat.CheckIndex != s.index {
			continue
		}
		reporters++
		votes[p.beat.CheckTag] += s.weight(p.id())
		if p.beat.CheckTag != s.tag && (repairFrom == nil || votes[p.beat.CheckTag] > votes[repairFrom.beat.CheckTag]) {
			repairFrom = p
		}
	}
	if 2*reporters <= len(s.history.voters) {
		return
	}
	s.decided = true
	if s.history.awaitsRepair = repairFrom != nil && votes[repairFrom.beat.CheckTag] > votes[s.tag]; s.history.awaitsRepair {
		s.repairFrom = repairFrom.id()
		s.reportDifference()
		repairFrom.link.Send(&msgs.ReqState{})
	}
}

// reportDifference lets a machine look for the cause of a difference, which may lie on either side.
func (s *stateCheck) reportDifference() {
	if machine, ok := s.history.ledger.Machine.(interface{ Disputed() }); ok {
		machine.Disputed()
	}
}

func (s *stateCheck) weight(player msgs.PlayerID) int {
	if player == s.epoch.Host {
		return 3
	}
	return 2
}

func (s *stateCheck) onReqState(p *peer) {
	if at, served := s.servedAt[p]; served && s.now.Awake-at < CheckEvery/2 || p.link.Backlog() > batchBytes {
		return
	}
	s.servedAt[p] = s.now.Awake
	s.reportDifference()
	if state, refusal := s.history.snapshot(); refusal == nil {
		p.link.Send(&msgs.SetState{State: state})
	}
}

func (s *stateCheck) onSetState(p *peer, m *msgs.SetState) (repaired bool, err error) {
	if p.id() != s.repairFrom {
		return false, nil
	}
	image, err := ReadImage(m.State)
	if err != nil || !s.history.log.Holds(image.Mark) {
		return false, err // if the log has not got that far, the next check asks again
	}
	err = s.history.repair(image)
	return err == nil, err
}
