package engine

import (
	"fmt"
	"slices"
	"time"

	"github.com/peerfray/peerfray/engine/internal/core"
	"github.com/peerfray/peerfray/engine/internal/entity"
	"github.com/peerfray/peerfray/host"
	"github.com/peerfray/peerfray/msgs"
)

// launchSlack is how much longer than the longest lifetime a launcher's clock may make one seem.
const launchSlack = time.Second

// Launch makes a short-lived entity of this player's, such as a bullet. It never enters the log, so
// the others see it with its first update. It ends by itself after its lifetime, of at most ten
// seconds, or sooner by [Entities.Despawn]. It cannot change hands, and rules and saves never see it.
func (e *Entities[T]) Launch(m *Match, value T, lifetime time.Duration) (EntityID, error) {
	f := e.current(m)
	if f == nil {
		return 0, errOtherGame
	}
	self := m.view.seat()
	switch {
	case self == nil:
		return 0, ErrNotPlaying
	case !f.mayLaunch(m, self):
		return 0, ErrForbidden
	case m.view.machine.Book().Paused:
		return 0, ErrPaused
	case lifetime <= 0 || lifetime > entity.MaxLifetime:
		return 0, msgs.ErrInvalid.Because(fmt.Sprintf("a lifetime is more than zero and at most %v", entity.MaxLifetime))
	case f.launched >= entity.MaxPerKind:
		return 0, errTooManyEntities
	}
	body, err := f.encode(value)
	if err != nil {
		return 0, err
	}
	f.launches++
	launch := entity.Launch{Expiry: (m.Clock() + lifetime).Truncate(time.Millisecond), Count: f.launches, Seat: int(self.Seat)}
	id, t := EntityID(launch.ID()), &track[T]{owner: m.view.self, listing: listing{launched: true, until: launch.Expiry}}
	f.insert(id, t)
	return id, f.send(m, t, id, value, body)
}

// mayLaunch holds a launch to the permission that a spawn needs.
func (f *feed[T]) mayLaunch(m *Match, member *host.Member) bool {
	book := m.view.machine.Book()
	return book.Permits(book.GroupOf(member), f.game.Streams[f.index].Spawn)
}

// endLaunched streams the entity's end in its place, so that it is repeated as any value is.
func (f *feed[T]) endLaunched(m *Match, id EntityID, t *track[T]) (err error) {
	if !m.lockPlaying(&err) {
		return err
	}
	defer m.unlock()
	t.hidden = true
	m.handle.Peer.Withdraw(f.key(id))
	m.handle.Peer.Publish(f.key(id+1), m.stamp(t.body), fullShares)
	return nil
}

func (f *feed[T]) takeLaunched(m *Match, from msgs.Contact, launch entity.Launch, s *core.Sample) {
	ended := launch.Ended
	launch.Ended = false
	id := EntityID(launch.ID())
	t := f.entities[id]
	if t == nil {
		if launch.Expiry <= m.polledClock || launch.Expiry > m.polledClock+entity.MaxLifetime+launchSlack || f.launched >= entity.MaxPerKind {
			return
		}
		t = &track[T]{owner: from, listing: listing{launched: true, unchecked: true, since: s.At, until: launch.Expiry}}
		f.insert(id, t)
	}
	switch {
	case t.owner != from:
	case !ended:
		f.record(m, t, s)
	case m.replaying: // whose values run ahead
		t.until = min(t.until, s.At)
	default:
		t.hidden = true // and stays, so that a late update does not bring it back
	}
}

// sweepLaunched shows those whose launchers turn out to be entitled, and drops those that have expired.
func (f *feed[T]) sweepLaunched(m *Match) {
	f.order = slices.DeleteFunc(f.order, func(id EntityID) bool {
		launch, launched := entity.Launched(uint64(id))
		if !launched {
			return false
		}
		t := f.entities[id]
		if t.unchecked {
			launcher := m.view.ledger.Roster.Find(t.owner.Player)
			t.unchecked = launcher == nil || int(launcher.Seat) != launch.Seat || !f.mayLaunch(m, launcher)
		}
		if launch.Expiry > m.polledClock {
			return false
		}
		f.remove(m, id, t)
		f.launched--
		return true
	})
}
