package tracker

import (
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"strings"
	"testing"
	"time"

	"github.com/peerfray/peerfray/msgs"
	"github.com/peerfray/peerfray/transport"
	"github.com/peerfray/peerfray/transport/signal"
)

// get takes headers as a name and then a value.
func (r *rig) get(path string, headers ...string) (status int, body string) {
	r.Helper()
	request := httptest.NewRequest(http.MethodGet, path, nil)
	request.RemoteAddr = "127.0.0.1:1"
	for i := 0; i < len(headers); i += 2 {
		request.Header.Add(headers[i], headers[i+1])
	}
	response := httptest.NewRecorder()
	r.tracker.ServeHTTP(response, request)
	text, _ := io.ReadAll(response.Body)
	return response.Code, string(text)
}

func TestOversizedFieldsCutOffTheSenderAndNotTheReceiver(t *testing.T) {
	r := newRig(t, Options{})
	victim, sender := r.member("m", "victim"), r.member("m", "sender")
	sender.signal("victim", strings.Repeat("x", signal.MaxSignal))
	if got := victim.receive().Signal; len(got.Data) != signal.MaxSignal {
		t.Errorf("the largest signal arrived as %d bytes", len(got.Data))
	}
	sender.signal("victim", strings.Repeat("x", signal.MaxSignal+1))
	sender.refused("too large")

	beat := heartbeat(1, "host")
	beat.Address = transport.Address(strings.Repeat("<", signal.MaxAddress+1))
	host := r.member("m", "host")
	host.send(signal.Packet{Heartbeat: beat})
	host.refused("too large")
	victim.sync()
}

func TestProofsCannotBeUsedAtAnotherTrackerOrAgain(t *testing.T) {
	r := newRig(t, Options{URLs: []string{"https://Tracker.example"}})
	keys := memberKeys("m", "victim")

	recorded := r.dial("victim").conn.Challenge.Answer(codeOf("m"), keys)
	again := r.dial("eavesdropper")
	again.send(signal.Packet{Enter: recorded})
	again.refused("proof of the address is wrong")

	// Another tracker passes this one's challenge to its own client, and the answer back.
	for _, claimed := range []struct{ tracker, refusal string }{
		{"https://other.example", "does not know itself as https://other.example"},
		{"https://tracker.example", "proof of the address is wrong"},
	} {
		between := r.dial("other tracker")
		answer := signal.Challenge{Tracker: "https://other.example", Nonce: between.conn.Challenge.Nonce}.Answer(codeOf("m"), keys)
		answer.Tracker = claimed.tracker
		between.send(signal.Packet{Enter: answer})
		between.refused(claimed.refusal)
	}

	honest := r.dial("victim")
	honest.conn.Challenge.Tracker = "https://tracker.example:443/prefix"
	honest.enter("m", keys).sync()
}

func TestDoorServesOneMatchOnItsOwnersWord(t *testing.T) {
	r := newRig(t, Options{Door: &Door{codeOf("m"), addressOf("owner")}})
	r.dial("stranger").enter("another", memberKeys("another", "stranger")).refused(string(codeOf("another")))
	r.newcomer("m", "early").refused(msgs.ErrUnknownCode.Message)

	beat := heartbeat(2, "host")
	beat.Address = addressOf("host")
	r.member("m", "owner").beat(beat)
	if lease := r.member("m", "rival").claim(3, "rival"); lease.Granted || lease.Holder != addressOf("host") {
		t.Errorf("a rival got %+v", lease)
	}
	r.awaitHosts("host")

	guest := r.dial("guest")
	guest.conn.Challenge.Tracker = "http://a-name-for-it.example"
	if guest.enter("m", signal.Keys{Peer: keyOf("peer guest")}).receive().Entered == nil {
		t.Error("a newcomer that knows the door by another name was not let in")
	}
	guest.enter("m", memberKeys("m", "guest")).refused("does not know itself")
}

func TestIdleNewcomersMakeWayForANewOne(t *testing.T) {
	r := newRig(t, Options{})
	member := r.member("m", "member")
	var idlers []*peer
	for i := range maxPeers + 1 {
		idlers = append(idlers, r.newcomer("m", fmt.Sprint(i)))
		idlers[i].receive()
	}
	idlers[0].refused("taken this one's place")
	idlers[maxPeers].signal("member", "knock")
	if member.receive().Signal == nil || r.tracker.Stats().Newcomers != maxPeers {
		t.Errorf("the newest did not get through, or there are too many: %+v", r.tracker.Stats())
	}
}

func TestCrowdOfNewcomersDisplacesItself(t *testing.T) {
	honest, crowd := &client{source: &source{}, address: "honest"}, &source{}
	r := &room{clients: []*client{honest}}
	for i := range maxPeers {
		r.clients = append(r.clients, &client{source: crowd, address: addressOf(fmt.Sprint(i))})
	}
	if r.toEvict(r.clients[maxPeers]) != r.clients[1] {
		t.Error("the crowd's oldest was not the one to go")
	}
}

func TestDeadlines(t *testing.T) {
	t.Parallel()
	const soon = 200 * time.Millisecond
	shortened := func(change func(*timing)) *rig {
		timing := patient
		change(&timing)
		return newTimedRig(t, Options{}, timing)
	}
	shortened(func(t *timing) { t.enter = soon }).dial("mute").refused("for the first packet")
	shortened(func(t *timing) { t.idle = soon }).dial("idle").enter("m", memberKeys("m", "idle")).refused("for a packet")
	if !shortened(func(t *timing) { t.nudge = soon }).dial("tab").enter("m", memberKeys("m", "tab")).receive().Echo {
		t.Error("a silent client was not nudged")
	}

	r := shortened(func(t *timing) { t.newcomer = soon })
	member, newcomer := r.member("m", "member"), r.newcomer("m", "loiterer")
	packet, err := newcomer.next()
	if packet.Entered != nil {
		_, err = newcomer.next()
	}
	if err == nil || !strings.Contains(err.Error(), "this newcomer to join") {
		t.Errorf("a loitering newcomer got %v", err)
	}
	member.sync()
}

func TestPeerKeepsAFewConnectionsAndHearsOnEach(t *testing.T) {
	r := newRig(t, Options{})
	var samePeer []*peer
	for range maxPerPeer + 1 {
		samePeer = append(samePeer, r.member("m", "roamer"))
	}
	samePeer[0].refused("taken this one's place")
	r.member("m", "friend").signal("roamer", "knock")
	for _, p := range samePeer[1:] {
		if p.receive().Signal == nil {
			t.Error("a connection missed the signal")
		}
	}
}

func TestLimitsByAddressKeyAndTracker(t *testing.T) {
	for mentions, limits := range map[string]Limits{
		"one address may have 2 matches": {MatchesPerAddress: 2}, "its limit of 2 matches": {Matches: 2},
	} {
		r := newRig(t, Options{Limits: limits})
		first, _ := r.member("1", "a"), r.member("2", "b")
		r.dial("c").enter("3", memberKeys("3", "c")).refused(mentions)
		first.conn.Close()
		r.until("the match has gone", func() bool { return r.tracker.Stats().Matches == 1 })
		r.member("3", "c")
	}

	r := newRig(t, Options{Limits: Limits{ConnectionsPerAddress: 1}})
	r.member("m", "first")
	if _, err := signal.Dial(r.ctx, r.url); err == nil || !strings.Contains(err.Error(), "429: one address may have 1 connections") {
		t.Errorf("a second connection gave %v", err)
	}

	r = newRig(t, Options{})
	for i := range maxPerPlayer {
		r.member(fmt.Sprint(i), "greedy")
	}
	r.dial("greedy").enter("m", memberKeys("m", "greedy")).refused("one player may have")
}

func TestRequestsAreLimitedByTheAddressThatATrustedProxyNames(t *testing.T) {
	exhaust := func(r *rig, forwarded func(int) string) bool {
		for i := range 100 * requestBurst {
			if status, _ := r.get(signal.MatchesPath, "X-Forwarded-For", forwarded(i)); status == http.StatusTooManyRequests {
				return true
			}
		}
		return false
	}
	limits, loopback := Limits{RequestsPerAddress: 1}, []netip.Prefix{netip.MustParsePrefix("127.0.0.0/8")}
	each := func(i int) string { return fmt.Sprintf("10.0.%d.%d", i/256, i%256) }
	if !exhaust(newRig(t, Options{Limits: limits}), each) {
		t.Error("a client chose its own address")
	}
	r := newRig(t, Options{Limits: limits, Proxies: loopback})
	if exhaust(r, each) {
		t.Error("clients behind a proxy count as one")
	}
	if !exhaust(r, func(i int) string { return each(i) + ", 192.0.2.1" }) || !exhaust(r, func(i int) string { return fmt.Sprintf("2001:db8::%x", i) }) {
		t.Error("a client escaped by a forged hop, or within its IPv6 network")
	}
}

func TestForwardedAddressMayHaveAPort(t *testing.T) {
	r := newRig(t, Options{Proxies: []netip.Prefix{netip.MustParsePrefix("127.0.0.0/8")}})
	for header, want := range map[string]string{
		"192.0.2.7:50123": "192.0.2.7", "[2001:db8::1]:443": "2001:db8::", "[2001:db8::1]": "2001:db8::", "2001:db8::1:443": "2001:db8::",
		"10.0.0.1, 192.0.2.7:1, 127.0.0.2:8080": "192.0.2.7", "[::ffff:192.0.2.7]:1": "192.0.2.7", "unknown": "127.0.0.1",
	} {
		request := &http.Request{RemoteAddr: "127.0.0.1:1", Header: http.Header{"X-Forwarded-For": {header}}}
		if got := r.tracker.clientAddress(request).String(); got != want {
			t.Errorf("%q names %s", header, got)
		}
	}
}

func TestStalledRequestsAreCutOffAndWebSocketsAreNot(t *testing.T) {
	t.Parallel()
	hasty, cut := patient, make(chan struct{})
	hasty.body, hasty.response = 100*time.Millisecond, 2*time.Second
	r := newTimedRig(t, Options{Page: http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		for block := make([]byte, 1<<16); ; {
			if _, err := w.Write(block); err != nil {
				close(cut)
				return
			}
		}
	})}, hasty)
	member := r.member("m", "member")
	send := func(request string) net.Conn {
		conn, err := net.Dial("tcp", strings.TrimPrefix(r.url, "http://"))
		r.ok(err)
		t.Cleanup(func() { _ = conn.Close() })
		r.ok(conn.SetDeadline(time.Now().Add(time.Minute)))
		_, err = io.WriteString(conn, request)
		r.ok(err)
		return conn
	}
	send("GET /endless HTTP/1.1\r\nHost: a\r\n\r\n") // and never reads
	if _, err := io.ReadAll(send("GET /healthz HTTP/1.1\r\nHost: a\r\nContent-Length: 9\r\n\r\n")); err != nil {
		t.Errorf("a request whose body never came was not closed: %v", err)
	}
	select {
	case <-cut:
	case <-r.ctx.Done():
		t.Error("a client that reads nothing was never cut off")
	}
	member.sync()
}

func TestOrigins(t *testing.T) {
	r := newRig(t, Options{Origins: []string{"*.games.example", "https://play.example"}})
	for origin, allowed := range map[string]bool{
		"": true, "https://Bikes.games.example": true, "https://play.example": true, "http://example.com": true, // its own, in httptest
		"http://play.example": false, "https://games.example.evil.test": false, "null": false,
	} {
		for _, path := range []string{signal.MatchesPath, signal.SignalPath} {
			if status, _ := r.get(path, "Origin", origin); allowed == (status == http.StatusForbidden) {
				t.Errorf("%s from %q gave %d", path, origin, status)
			}
		}
	}
	if status, body := r.get(signal.MatchesPath + "?free=many"); status != http.StatusBadRequest || !strings.Contains(body, "free must be") {
		t.Errorf("a bad query gave %d %s", status, body)
	}
}

func TestCredentialsAreRenewedAndGivenOnlyForALiveMatch(t *testing.T) {
	issued := 0
	r := newRig(t, Options{RenewEvery: 20 * time.Millisecond, ICEServers: func(code msgs.Code, _ transport.Address, host string) []transport.ICEServer {
		issued++
		return []transport.ICEServer{{Scheme: "turn", Address: host + ":3478", Username: string(code), Password: fmt.Sprint(issued)}}
	}})
	stranger := r.newcomer("m", "stranger")
	if stranger.refused(msgs.ErrUnknownCode.Message); stranger.welcome != nil {
		t.Error("a stranger was given credentials")
	}
	p := r.dial("host").enter("m", memberKeys("m", "host"))
	for number := 1; number <= 2; number++ {
		packet, err := p.conn.Receive(r.ctx)
		if want := fmt.Sprintf("turn:%s:%d@127.0.0.1:3478?transport=udp", codeOf("m"), number); err != nil || packet.Welcome.ICEServers[0] != want {
			t.Fatalf("got %+v, %v", packet.Welcome, err)
		}
	}
}

func TestDrainingRefusesNewConnectionsAndServesTheOld(t *testing.T) {
	r := newRig(t, Options{})
	member, newcomer := r.member("m", "member"), r.newcomer("m", "newcomer")
	newcomer.receive()
	r.tracker.Drain()
	if status, _ := r.get("/healthz"); status != http.StatusServiceUnavailable {
		t.Errorf("the health check gave %d", status)
	}
	if _, err := signal.Dial(r.ctx, r.url); err == nil || !strings.Contains(err.Error(), "stopping") {
		t.Errorf("a new connection gave %v", err)
	}
	if newcomer.signal("member", "knock"); member.receive().Signal == nil {
		t.Error("a join under way was cut short")
	}
}

func TestFloodingClientIsCutOffAndOthersStay(t *testing.T) {
	r := newRig(t, Options{})
	calm, flooder := r.member("m", "calm"), r.member("m", "flooder")
	for sent := 0; flooder.conn.Send(r.ctx, signal.Packet{}) == nil; sent++ {
		if sent > 1000*packetBurst {
			t.Fatal("the flood was never stopped")
		}
	}
	calm.sync()
}

// FuzzPackets has a member send one packet, and a fresh connection two.
func FuzzPackets(f *testing.F) {
	challenge := signal.Challenge{Tracker: "http://localhost", Nonce: "nonce"}
	encode := func(packet signal.Packet) []byte { data, _ := json.Marshal(packet); return data }
	member := encode(signal.Packet{Enter: challenge.Answer(codeOf("m"), memberKeys("m", "host"))})
	newcomer := encode(signal.Packet{Enter: challenge.Answer(codeOf("m"), signal.Keys{Peer: keyOf("guest")})})
	beat := encode(signal.Packet{Heartbeat: heartbeat(1, "host", "host", "guest")})
	f.Add(beat, member, encode(signal.Packet{Pledge: &heartbeat(2, "guest").Epoch}))
	f.Add(beat, newcomer, encode(signal.Packet{Signal: &signal.Signal{Peer: addressOf("host"), Data: []byte("x")}}))
	f.Fuzz(func(t *testing.T, first, second, third []byte) {
		tracker := New(Options{})
		defer tracker.Close()
		var clients []*client
		for _, packets := range [][][]byte{{member, first}, {second, third}} {
			c := tracker.newClient(httptest.NewRequest(http.MethodGet, "/", nil))
			c.nonce, clients = challenge.Nonce, append(clients, c)
			_, _ = tracker.charge(netip.Addr{}, c)
			for i := 0; i < len(packets) && tracker.receive(c, packets[i]) == nil; i++ {
			}
		}
		for _, l := range tracker.options.Store.List(signal.Query{Limit: 2}) {
			clean := l
			if clean.Clean(); clean != l || l.Code != codeOf("m") {
				t.Errorf("listed: %+v", l)
			}
		}
		for _, c := range clients {
			tracker.forget(c)
		}
		if s := clients[0].source; len(tracker.rooms)+len(tracker.players)+s.connections+s.matches != 0 {
			t.Fatal("something outlived the clients")
		}
	})
}
