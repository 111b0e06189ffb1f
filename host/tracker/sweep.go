package tracker

import (
	"fmt"
	"maps"
	"net/netip"
	"time"

	"github.com/peerfray/peerfray/msgs"
	"github.com/peerfray/peerfray/transport/signal"
)

// sweepUntilClosed keeps every deadline, which spares each connection timers of its own.
func (t *Tracker) sweepUntilClosed() {
	sweep, announce := time.NewTicker(t.timing.sweep), time.NewTicker(announceEvery)
	defer sweep.Stop()
	defer announce.Stop()
	for {
		select {
		case <-sweep.C:
			t.sweep()
		case <-announce.C:
			t.announce()
		case <-t.ctx.Done():
			return
		}
	}
}

func (t *Tracker) sweep() {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	now := time.Now()
	t.siblings.refresh(now)
	for c := range t.clients {
		t.checkTimeouts(c, now)
	}
	maps.DeleteFunc(t.sources, func(_ netip.Addr, s *source) bool {
		return s.connections == 0 && s.matches == 0 && s.requests.TokensAt(now) >= float64(s.requests.Burst())
	})
}

func (t *Tracker) checkTimeouts(c *client, now time.Time) {
	late := func(what string, limit time.Duration) {
		t.refuse(c, msgs.ErrUnreachable.Because(fmt.Sprintf("it waited %v for %s", limit, what)))
	}
	switch age, silence := now.Sub(c.began), now.Sub(c.heardAt); {
	case !c.refusedAt.IsZero():
		if now.Sub(c.refusedAt) > t.timing.linger {
			c.cancel()
		}
	case c.room == nil:
		if age > t.timing.enter {
			late("the first packet", t.timing.enter)
		}
	case silence > t.timing.idle:
		late("a packet", t.timing.idle)
	case !c.member && age > t.timing.newcomer:
		late("this newcomer to join", t.timing.newcomer)
	case c.welcomedAt.Before(t.siblings.changedAt), t.options.RenewEvery > 0 && now.Sub(c.welcomedAt) > t.options.RenewEvery:
		t.welcome(c)
	case silence > t.timing.nudge && now.Sub(c.nudgedAt) > t.timing.nudge:
		c.nudgedAt = now
		c.send(signal.Packet{Echo: true})
	}
}
