package mesh

import (
	"bytes"
	"errors"
	"slices"
	"testing"
	"time"

	"github.com/peerfray/peerfray/msgs"
	"github.com/peerfray/peerfray/transport"
	"github.com/peerfray/peerfray/transport/sim"
)

func TestNewcomerIsAdmittedOnlyIfItFits(t *testing.T) {
	for name, c := range map[string]struct {
		change func(*Credentials)
		want   error
	}{
		"fits":           {func(*Credentials) {}, nil},
		"wrong password": {func(c *Credentials) { c.Password = "shut" }, msgs.ErrWrongPassword},
		"wrong version":  {func(c *Credentials) { c.Version = "2" }, msgs.ErrWrongVersion},
		"wrong schema":   {func(c *Credentials) { c.Schema[0]++ }, msgs.ErrWrongVersion},
	} {
		t.Run(name, func(t *testing.T) {
			s := newScene(t, 1, steady)
			member := s.add("member", nil)
			newcomer := s.add("newcomer", func(credentials *Credentials) {
				credentials.Match = nil
				c.change(credentials)
			})
			newcomer.Introduce("member")
			s.until("the handshake ends", 5*time.Second, func() bool { return newcomer.admitted || newcomer.dismissed != nil })
			if c.want != nil {
				must(t, newcomer.dismissed != nil && errors.Is(newcomer.dismissed, c.want), "dismissed with %v", newcomer.dismissed)
				must(t, newcomer.self.Match == nil && len(member.Sessions()) == 0, "it was let in all the same")
				return
			}
			must(t, s.match.Equal(newcomer.self.Match), "no match key, and %v", newcomer.dismissed)
			s.until("both are up", time.Second, func() bool { return member.reaches(newcomer) && newcomer.reaches(member) })
			must(t, member.to(newcomer).Route() == RouteDirect, "the route is %v", member.to(newcomer).Route())
		})
	}
}

func TestPostsArriveOnceAndInOrderAsTheRouteChanges(t *testing.T) {
	s := newScene(t, 2, sim.Conditions{Delay: 20 * ms, Jitter: 10 * ms, Loss: 0.1, Duplicate: 0.1})
	a, b := s.add("a", nil), s.add("b", nil)
	s.link(a, b, s.add("relay", nil))
	var sent []uint16
	for _, route := range []Route{RouteDirect, RoutePeer, RouteDirect} {
		s.cut(route == RoutePeer)
		for range 20 {
			a.to(b).Send(&msgs.Post{Message: uint16(len(sent)), Body: make([]byte, 40*len(sent))})
			sent = append(sent, uint16(len(sent)))
		}
		s.until("all is delivered by the route "+string(route), 30*time.Second, func() bool {
			return a.to(b).Route() == route && a.to(b).Posts() == 0
		})
	}
	must(t, slices.Equal(b.posts, sent), "received %v", b.posts)
}

func TestRelayCarriesWhatItCannotRead(t *testing.T) {
	s := newScene(t, 3, steady)
	a, b := s.relayedPair()
	secret := []byte("for b's eyes alone")
	s.net.Tap = func(_, _ transport.Address, _ transport.Channel, packet []byte) {
		must(t, !bytes.Contains(packet, secret), "the post is in the clear")
	}
	a.to(b).Send(&msgs.Post{Body: secret})
	s.until("the post arrives", time.Second, func() bool { return len(b.posts) == 1 })
	must(t, b.to(a).Route() == RoutePeer, "the route is %v", b.to(a).Route())
}

func TestSessionStartsAgainWhenOneEndForgets(t *testing.T) {
	s := newScene(t, 4, steady)
	a, b := s.pair()
	a.Publish(msgs.ValueKey{}, s.net.Now(), []byte{7}, Shares{})
	a.to(b).Send(&msgs.Post{Message: 1})
	s.until("both arrive", time.Second, func() bool { return a.to(b).Posts() == 0 && len(b.updates) > 0 })
	kept, order := a.to(b), b.updates[len(b.updates)-1].Order

	s.cut(true)
	b.Want(nil)
	kept.Send(&msgs.Post{Message: 2})
	s.until("b forgets a", 10*time.Second, func() bool { return b.to(a) == nil })
	b.updates = nil
	s.cut(false)
	s.link(a, b)
	must(t, a.to(b) == kept && a.met == 2, "a met b %d times", a.met)

	kept.Send(&msgs.Post{Message: 3})
	s.until("both arrive again", time.Second, func() bool { return kept.Posts() == 0 && len(b.updates) > 0 })
	must(t, slices.Equal(b.posts, []uint16{1, 3}), "received %v", b.posts)
	must(t, b.updates[0].Order > order && b.updates[0].Body[0] == 7, "received %v after order %d", b.updates[0], order)
}

func TestAnnouncementOutlivesLossWhileTheProgramIsBlocked(t *testing.T) {
	for name, pair := range map[string]func(*scene) (a, b *peer){"direct": (*scene).pair, "relayed": (*scene).relayedPair} {
		t.Run(name, func(t *testing.T) {
			s := newScene(t, 5, steady)
			a, b := pair(s)
			s.run(2 * time.Second)
			rtt := b.to(a).RTT()

			s.net.Conditions.Loss = 1
			a.says.Away = true
			a.to(b).Send(&msgs.Post{Message: 9})
			a.Announce()
			a.blocked = true
			s.net.Conditions.Loss = 0

			s.until("the beat and the post arrive", 5*time.Second, func() bool { return b.heardBeat.Away && b.to(a).Away() && len(b.posts) == 1 })
			must(t, (b.to(a).RTT()-rtt).Abs() < ms, "the round trip went from %v to %v", rtt, b.to(a).RTT())
			must(t, b.Drops[DropMalformed] == 0, "drops: %v", b.Drops)
		})
	}
}

func TestAnnouncementsGoAtOnceAndCountOnce(t *testing.T) {
	s := newScene(t, 6, steady)
	a, b := s.pair()
	s.run(5 * time.Second)
	for _, away := range []bool{true, false, true} {
		a.advance()
		a.says.Away = away
		a.Announce()
	}
	a.blocked = true
	s.until("the three copies are dropped", steady.Delay, func() bool { return b.Drops[DropLate] == 3 })
	arrived := b.to(a).meters.arrived
	must(t, b.to(a).Away() && arrived.got == arrived.of && b.to(a).Measure().Loss == 0, "arrived: %+v", arrived)
}

func TestMalformedFrameOnMainIsCounted(t *testing.T) {
	s := newScene(t, 7, steady)
	a, b := s.pair()
	a.to(b).transmit(transport.Main, []byte{byte(msgs.KindFrame), 0xff})
	s.until("it is dropped", time.Second, func() bool { return b.Drops[DropMalformed] == 1 })
}
