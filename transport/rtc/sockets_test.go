//go:build !js

package rtc

import (
	"bytes"
	"net"
	"net/netip"
	"strings"
	"testing"
	"time"

	"github.com/peerfray/peerfray/transport"
)

func loopbackSocket(t *testing.T) (*net.UDPConn, netip.AddrPort) {
	socket, err := net.ListenUDP("udp4", &net.UDPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = socket.Close() })
	return socket, socket.LocalAddr().(*net.UDPAddr).AddrPort()
}

func freeUDPPort(t *testing.T) netip.AddrPort {
	socket, address := loopbackSocket(t)
	_ = socket.Close()
	return address
}

// Both ends have one port, so the old link and the new have the very same addresses.
func TestLinkOnAForwardedPortIsReplacedWhileTheOldOneStands(t *testing.T) {
	t.Parallel()
	a, b := newPair(t, Config{Public: freeUDPPort(t)}, directly)
	old, oldAtB := connect(a, b)
	stop, stopped := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(stopped)
		for !happened(stop) {
			old.Send(transport.Bikes, []byte("old"))
			oldAtB.Send(transport.Bikes, []byte("old"))
			time.Sleep(5 * time.Millisecond) // paces the traffic; nothing waits on it
		}
	}()
	defer func() { close(stop); <-stopped }()

	fresh, freshAtB := connect(a, b)
	for _, end := range []struct {
		from     transport.Link
		receiver *end
	}{{fresh, b}, {freshAtB, a}} {
		end.from.Send(transport.Main, []byte("fresh"))
		got := end.receiver.next(transport.Received, nil)
		for got.Channel != transport.Main {
			got = end.receiver.next(transport.Received, nil)
		}
		if string(got.Data) != "fresh" || !bytes.Equal(got.Link.Binding(), fresh.Binding()) {
			t.Errorf("got %+v", got)
		}
	}
	pair, err := fresh.(*link).connection.SCTP().Transport().ICETransport().GetSelectedCandidatePair()
	if err != nil || pair.Local.Port != a.config.Public.Port() || pair.Remote.Port != b.config.Public.Port() {
		t.Errorf("the link does not use the two ports: %v, %v", pair, err)
	}
}

func TestDirectLinkNeitherWaitsForDeadServersNorAsksForARelay(t *testing.T) {
	t.Parallel()
	_, dead := loopbackSocket(t)
	a, b := newPair(t, Config{ICEServers: []transport.ICEServer{
		{Scheme: "stun", Address: dead.String()},
		{Scheme: "turn", Address: dead.String(), Username: "u", Password: "p"},
	}}, directly)
	ab, _ := connect(a, b)
	l := ab.(*link)
	if state := l.connection.ICEGatheringState().String(); state != "gathering" {
		t.Errorf("the link opened when its search for candidates was %s", state)
	}
	if err := l.connection.stack.sockets.awaitNeed(time.Hour); err != errNoRelayNeeded { //nolint:errorlint // it is never wrapped
		t.Errorf("asking for a relay gave %v", err)
	}
}

func TestCandidatesKeepTheirOriginToThemselves(t *testing.T) {
	relayed := withoutOrigin("candidate:1 1 udp 16777215 198.51.100.1 50000 typ relay raddr 203.0.113.7 rport 40000")
	if strings.Contains(relayed, "203.0.113.7") || strings.Contains(relayed, "40000") || relayOf(relayed) != "198.51.100.1:50000" {
		t.Errorf("got %q", relayed)
	}
}
