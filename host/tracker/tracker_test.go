package tracker

import (
	"context"
	"crypto/ed25519"
	"encoding/json"
	"errors"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/peerfray/peerfray/msgs"
	"github.com/peerfray/peerfray/transport/signal"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

type rig struct {
	*testing.T
	ctx context.Context
	url string
}

func newRig(t *testing.T, options Options) *rig {
	tracker := New(options)
	server := httptest.NewServer(tracker)
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	t.Cleanup(func() {
		cancel()
		tracker.Close()
		server.Close()
	})
	return &rig{t, ctx, server.URL}
}

func matchKey(n byte) ed25519.PrivateKey {
	return ed25519.NewKeyFromSeed(slices.Repeat([]byte{n}, ed25519.SeedSize))
}

func codeOf(key ed25519.PrivateKey) msgs.Code { return msgs.CodeOf(key.Public().(ed25519.PublicKey)) }

func (r *rig) enter(enter signal.Enter) *signal.Conn {
	r.Helper()
	conn, err := signal.Dial(r.ctx, r.url)
	if err != nil {
		r.Fatal(err)
	}
	r.Cleanup(conn.Close)
	r.send(conn, signal.Packet{Enter: &enter})
	return conn
}

func (r *rig) member(key ed25519.PrivateKey, token string) *signal.Conn {
	r.Helper()
	enter := signal.Enter{Code: codeOf(key), Token: token}
	enter.Sign(key)
	conn := r.enter(enter)
	r.sync(conn)
	return conn
}

func (r *rig) send(conn *signal.Conn, packet signal.Packet) {
	r.Helper()
	if err := conn.Send(r.ctx, packet); err != nil {
		r.Fatal(err)
	}
}

func (r *rig) receive(conn *signal.Conn) signal.Packet {
	r.Helper()
	packet, err := conn.Receive(r.ctx)
	if err != nil {
		r.Fatal(err)
	}
	return packet
}

// sync fails if the tracker has anything else for the connection.
func (r *rig) sync(conn *signal.Conn) {
	r.Helper()
	r.send(conn, signal.Packet{Echo: true})
	if packet := r.receive(conn); !packet.Echo {
		r.Fatalf("unexpected %+v", packet)
	}
}

func (r *rig) refused(conn *signal.Conn, mentions string) error {
	r.Helper()
	_, err := conn.Receive(r.ctx)
	if err == nil || !strings.Contains(err.Error(), mentions) {
		r.Fatalf("got %v, and wanted %q", err, mentions)
	}
	return err
}

func heartbeat(epoch uint64, host string) signal.Packet {
	key := msgs.PlayerID{host[0]}
	return signal.Packet{Heartbeat: &signal.Heartbeat{
		Listing: signal.Listing{Code: "FORGED", Host: host}, Epoch: epoch, HostKey: key[:], Address: signal.AddressOf(host),
	}}
}

func (r *rig) claim(conn *signal.Conn, epoch uint64, host string) signal.Lease {
	r.Helper()
	r.send(conn, heartbeat(epoch, host))
	return *r.receive(conn).Lease
}

func (r *rig) list() []signal.Listing {
	r.Helper()
	listings, err := signal.List(r.ctx, r.url)
	if err != nil {
		r.Fatal(err)
	}
	return listings
}

func TestListingMovesToANewHostAndNotBack(t *testing.T) {
	r, key := newRig(t, Options{}), matchKey(1)
	old, next := r.member(key, "old"), r.member(key, "next")
	if !r.claim(old, 1, "old").Granted || !r.claim(next, 2, "next\n").Granted {
		t.Fatal("a rightful claim was refused")
	}
	if lease := r.claim(old, 1, "old"); lease.Granted || lease.Holder != signal.AddressOf("next\n") {
		t.Errorf("the deposed host got %+v", lease)
	}
	if got := r.list(); len(got) != 1 || got[0].Code != codeOf(key) || got[0].Host != "next" {
		t.Errorf("listed: %+v", got)
	}
}

func TestStrangerCannotClaimAListing(t *testing.T) {
	r, key := newRig(t, Options{}), matchKey(1)
	r.claim(r.member(key, "host"), 1, "host")

	newcomer := r.enter(signal.Enter{Code: codeOf(key), Token: "newcomer"})
	r.receive(newcomer)
	r.send(newcomer, heartbeat(9, "newcomer"))
	_ = r.refused(newcomer, "needs proof")

	otherKey, otherToken := signal.Enter{Code: codeOf(key), Token: "thief"}, signal.Enter{Code: codeOf(key), Token: "host"}
	otherKey.Sign(matchKey(2))
	otherToken.Sign(key)
	otherToken.Token = "thief"
	for _, enter := range []signal.Enter{otherKey, otherToken} {
		_ = r.refused(r.enter(enter), "proof of membership is wrong")
	}
	if got := r.list(); got[0].Host != "host" {
		t.Errorf("listed: %+v", got)
	}
}

func TestSignalsStayInTheirMatchAndNameTheirSender(t *testing.T) {
	r, key := newRig(t, Options{}), matchKey(1)
	member, outsider := r.member(key, "member"), r.member(matchKey(2), "outsider")
	newcomer := r.enter(signal.Enter{Code: codeOf(key), Token: "newcomer"})
	if members := r.receive(newcomer).Entered.Members; len(members) != 1 || members[0] != signal.AddressOf("member") {
		t.Fatalf("the members are %v", members)
	}
	for _, from := range []*signal.Conn{outsider, newcomer} {
		r.send(from, signal.Packet{Signal: &signal.Signal{Peer: signal.AddressOf("member"), Data: []byte("knock")}})
		r.sync(from)
	}
	if got := r.receive(member).Signal; got.Peer != signal.AddressOf("newcomer") || string(got.Data) != "knock" {
		t.Errorf("got %+v", got)
	}
	r.sync(member)
}

func TestUnknownCodesAndOtherMatchesAtADoorAreRefused(t *testing.T) {
	r := newRig(t, Options{Only: codeOf(matchKey(1))})
	other := signal.Enter{Code: codeOf(matchKey(2))}
	other.Sign(matchKey(2))
	for _, enter := range []signal.Enter{other, {Code: codeOf(matchKey(1))}} {
		if err := r.refused(r.enter(enter), string(enter.Code)); !errors.Is(err, msgs.ErrUnknownCode) {
			t.Error(err)
		}
	}
}

func TestFloodingClientIsCutOffAndOthersStay(t *testing.T) {
	r, key := newRig(t, Options{}), matchKey(1)
	calm, flooder := r.member(key, "calm"), r.member(key, "flooder")
	for sent := 0; flooder.Send(r.ctx, signal.Packet{}) == nil; sent++ {
		if sent > 1000*packetBurst {
			t.Fatal("the flood was never stopped")
		}
	}
	r.sync(calm)
}

func FuzzPackets(f *testing.F) {
	enter := signal.Enter{Code: codeOf(matchKey(1)), Token: "t"}
	newcomer, _ := json.Marshal(signal.Packet{Enter: &enter})
	enter.Sign(matchKey(1))
	member, _ := json.Marshal(signal.Packet{Enter: &enter})
	beat, _ := json.Marshal(heartbeat(1, "host"))
	f.Add(member, beat)
	f.Add(newcomer, []byte(`{"signal":{"peer":"x","data":"AA=="}}`))
	f.Fuzz(func(t *testing.T, first, second []byte) {
		tracker := New(Options{})
		defer tracker.Close()
		clients := []*client{{cancel: func() {}}, {cancel: func() {}}}
		for i, data := range [][]byte{member, first, second} {
			if packet := new(signal.Packet); json.Unmarshal(data, packet) == nil {
				_ = tracker.handle(clients[min(i, 1)], packet)
			}
		}
		for _, c := range clients {
			tracker.leave(c)
		}
		if len(tracker.rooms) != 0 {
			t.Fatal("a room outlived its clients")
		}
	})
}
