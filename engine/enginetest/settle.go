package enginetest

import (
	"errors"
	"fmt"
	"time"
)

// settleTime covers a join that has to time out, a lease that has to lapse and a
// fork that has to heal, one after another.
const settleTime = 75 * time.Second

// clockTolerance is loose enough for any network that a match can run on.
const clockTolerance = 200 * time.Millisecond

// Settle runs until there is one host, one roster of exactly the running peers, one listing, one
// clock, one state and one value for each entity, and no request is open. Players get no frames for
// the last part of that. Call it once the faults have stopped; not settling is a violation.
func (s *Sim) Settle() error {
	defer func() { s.quiet = false }()
	for _, unsettled := range []func() error{s.divided, s.busy} {
		if s.Until(settleTime, func() bool { return unsettled() == nil }) != nil && s.err == nil {
			s.Fail(fmt.Errorf("not settled after %v: %w", settleTime, unsettled()))
		}
		s.quiet = true
	}
	return s.err
}

func (s *Sim) divided() error {
	peers, host := s.Peers(), s.Host()
	if len(peers) == 0 {
		return nil
	}
	if host == nil {
		return errors.New("there is no host")
	}
	roster := &host.replica().Ledger().Roster
	for _, p := range peers {
		beat := p.replica().Beat()
		member := roster.Seated(p.ID(), p.run.core.Contact().Incarnation)
		switch {
		case !p.Joined() || member == nil || beat.Leaving:
			return fmt.Errorf("%s is running and has no seat", p.Name)
		case !member.Votes || member.Stint != beat.Stint:
			return fmt.Errorf("%s has no vote", p.Name)
		case p.replica().Epoch() != host.replica().Epoch():
			return fmt.Errorf("%s does not follow %s", p.Name, host.Name)
		}
	}
	if roster.Size() != len(peers) {
		return fmt.Errorf("%d are on the roster and %d are running", roster.Size(), len(peers))
	}
	if s.tracker.lease.Epoch != host.replica().Epoch() {
		return errors.New("the host does not hold the listing")
	}
	return nil
}

func (s *Sim) busy() error {
	if err := s.divided(); err != nil || len(s.Peers()) == 0 {
		return err
	}
	if err := s.entitiesDiffer(); err != nil {
		return err
	}
	for _, p := range s.Peers() {
		switch replica, mark := p.replica(), s.Host().replica().Ledger().Mark; {
		case replica.OpenRequests() > 0 || uint64(p.run.watch.answered) != replica.Closed():
			return fmt.Errorf("%s has a request with no answer", p.Name)
		case replica.Ledger().Mark != mark || p.Match.Index() != mark.Index:
			return fmt.Errorf("%s is not at the host's entry %d", p.Name, mark.Index)
		case (p.Match.Time() - s.Host().Match.Time()).Abs() > clockTolerance:
			return fmt.Errorf("the clock of %s reads %v, and the host's %v", p.Name, p.Match.Time(), s.Host().Match.Time())
		}
	}
	for _, p := range s.Peers() {
		if p.Match.StateHash() != s.Host().replica().Ledger().Digest() {
			return fmt.Errorf("%s does not have the host's state", p.Name)
		}
	}
	return nil
}
