package mesh

import (
	"slices"
	"testing"
	"time"

	"github.com/peerfray/peerfray/transport"
)

func TestRouteTurnsToTheRelayBeforeThePeerIsDown(t *testing.T) {
	direct, relay := &conn{}, &Session{route: route{direct: &conn{}}}
	r := newRoute()
	r.link(direct, 0)
	r.relayThrough(relay, 0)
	must(t, r.hearDirectly(0, downAfter) && !r.hearDirectly(0, downAfter), "only the first frame ends a silence")
	must(t, r.carrier(0, downAfter) == relay.route.direct, "it took a link that works one way")
	r.hearsUsDirectly = true
	must(t, r.carrier(downAfter-rerouteMargin-ms, downAfter) == direct, "it left a link that works")
	must(t, r.kind(r.carrier(downAfter-rerouteMargin, downAfter)) == RoutePeer, "it kept a silent link")
	must(t, !r.dialDue(redialAfter) && r.dialDue(redialAfter+ms), "a silent link is not replaced on time")
}

func TestDiallingBacksOff(t *testing.T) {
	r := newRoute()
	var gaps []time.Duration
	for now, last := time.Duration(0), -dialSoonest; now < 20*time.Second; now += ms {
		if r.dialDue(now) {
			gaps, last = append(gaps, now-last), now
		}
	}
	must(t, slices.IsSorted(gaps) && gaps[1] == dialSoonest && gaps[len(gaps)-1] == dialLatest, "gaps: %v", gaps)
}

func TestBoxOpensOnlyFreshEnvelopesFromItsPeer(t *testing.T) {
	boxOf := func(self, other string) *sealedBox {
		own, card := credentialsOf(t, self, Credentials{}), credentialsOf(t, other, Credentials{}).card
		cipher, err := own.boxWith(&card)
		must(t, err == nil, "%v", err)
		return &sealedBox{self: own.card.Contact.Player, peer: card.Contact.Player, cipher: cipher}
	}
	a, b := boxOf("a", "b"), boxOf("b", "a")
	onMain, e := a.seal(transport.Main, 1, nil), a.seal(transport.Bikes, 2, []byte("hello"))
	refuses := func(box *sealedBox, channel transport.Channel, what string) {
		_, ok := box.open(channel, e)
		must(t, !ok, "it opened %s", what)
	}
	refuses(a, transport.Bikes, "its own envelope")
	refuses(boxOf("relay", "a"), transport.Bikes, "another's envelope")
	refuses(b, transport.Main, "the other channel's envelope")
	e.Sealed[0]++
	refuses(b, transport.Bikes, "a changed envelope")
	e.Sealed[0]--
	packet, _ := b.open(transport.Bikes, e)
	must(t, string(packet) == "hello", "it read %q", packet)
	refuses(b, transport.Bikes, "an envelope twice")
	_, ok := b.open(transport.Main, onMain)
	must(t, ok, "BIKES overtook MAIN, and shut it out")
}
