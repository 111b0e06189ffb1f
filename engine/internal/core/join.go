package core

import (
	"fmt"
	"time"

	"github.com/peerfray/peerfray/msgs"
)

// A join fails after joinSilence without hearing a member, or after joinTime in which no more of
// the match's state has come.
const (
	joinSilence = 9 * time.Second
	joinTime    = time.Minute
)

// joining is how a peer that has no seat yet is getting on.
type joining struct {
	heardAt, movedAt time.Duration
	arrived          int
}

// Download returns how many bytes have arrived of a state that is on its way to this peer, and its
// size. Both are zero if none is.
func (p *Peer) Download() (arrived, size int) {
	for _, s := range p.mesh.Sessions() {
		if a, n := s.Download(); n > 0 && s.Up() {
			return a, n
		}
	}
	return 0, 0
}

// Reached says that the network has found a way to a member, so that the join waits for the link.
func (p *Peer) Reached() { p.joining.heardAt = p.now.Awake }

func (p *Peer) checkJoin() {
	j, now := &p.joining, p.now.Awake
	if p.hearsAnyone(nil) {
		j.heardAt = now
	}
	arrived, size := p.Download()
	if arrived > 0 && arrived != j.arrived {
		j.arrived, j.movedAt = arrived, now
	}
	switch {
	case now-j.heardAt > joinSilence:
		p.Fail(msgs.ErrNoRoute.Because(fmt.Sprintf(
			"no member answered for %v; players behind different routers need a STUN or TURN server", joinSilence)))
	case now-j.movedAt <= joinTime:
	case size > 0:
		p.Fail(msgs.ErrNoRoute.Because(fmt.Sprintf("the match's state stopped coming for %v, at %d of %d bytes", joinTime, arrived, size)))
	default:
		p.Fail(msgs.ErrNoRoute.Because(fmt.Sprintf("members answered, but no host seated this player in %v", joinTime)))
	}
}
