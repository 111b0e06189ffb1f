package tracker

import (
	"context"
	"crypto/ed25519"
	"crypto/sha256"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/peerfray/peerfray/msgs"
	"github.com/peerfray/peerfray/transport"
	"github.com/peerfray/peerfray/transport/signal"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// rig is a tracker on loopback. Matches and peers are named, and their keys derive from the names.
type rig struct {
	*testing.T
	ctx     context.Context
	tracker *Tracker
	url     string
}

func newRig(t *testing.T, options Options) *rig { return newTimedRig(t, options, patient) }

// patient never nudges, so that a test sees only the packets that it causes.
var patient = timing{
	sweep: 10 * time.Millisecond, enter: time.Hour, newcomer: time.Hour, nudge: time.Hour, idle: time.Hour, linger: 100 * time.Millisecond,
	body: time.Hour, response: time.Hour,
}

func newTimedRig(t *testing.T, options Options, timing timing) *rig {
	tracker := newTracker(options, timing)
	server := httptest.NewServer(tracker)
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	t.Cleanup(func() {
		cancel()
		tracker.Close()
		server.Close()
	})
	return &rig{t, ctx, tracker, server.URL}
}

func keyOf(name string) ed25519.PrivateKey {
	seed := sha256.Sum256([]byte(name))
	return ed25519.NewKeyFromSeed(seed[:])
}

func public(name string) ed25519.PublicKey    { return keyOf(name).Public().(ed25519.PublicKey) }
func codeOf(match string) msgs.Code           { return msgs.CodeOf(public(match)) }
func addressOf(name string) transport.Address { return signal.AddressOf(public("peer " + name)) }

func memberKeys(match, name string) signal.Keys {
	return signal.Keys{Peer: keyOf("peer " + name), Match: keyOf(match), Player: keyOf(name)}
}

func (r *rig) ok(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

func (r *rig) until(what string, holds func() bool) {
	r.Helper()
	for ; !holds(); time.Sleep(5 * time.Millisecond) {
		if r.ctx.Err() != nil {
			r.Fatal("gave up waiting until " + what)
		}
	}
}

func (r *rig) list(filter signal.Filter) []signal.Listing {
	r.Helper()
	listings, err := signal.List(r.ctx, r.url, filter)
	r.ok(err)
	return listings
}

// peer is one connection.
type peer struct {
	*rig
	conn    *signal.Conn
	name    string
	welcome *signal.Welcome // the last one
}

func (r *rig) dial(name string) *peer {
	r.Helper()
	conn, err := signal.Dial(r.ctx, r.url)
	r.ok(err)
	r.Cleanup(conn.Close)
	return &peer{rig: r, conn: conn, name: name}
}

func (p *peer) enter(match string, keys signal.Keys) *peer {
	p.Helper()
	p.send(signal.Packet{Enter: p.conn.Challenge.Answer(codeOf(match), keys)})
	return p
}

func (r *rig) newcomer(match, name string) *peer {
	r.Helper()
	return r.dial(name).enter(match, signal.Keys{Peer: keyOf("peer " + name)})
}

func (r *rig) member(match, name string) *peer {
	r.Helper()
	p := r.dial(name).enter(match, memberKeys(match, name))
	p.sync()
	return p
}

func (p *peer) send(packet signal.Packet) {
	p.Helper()
	p.ok(p.conn.Send(p.ctx, packet))
}

func (p *peer) signal(to, data string) {
	p.Helper()
	p.send(signal.Packet{Signal: &signal.Signal{Peer: addressOf(to), Data: []byte(data)}})
}

// next returns the next packet that is not a welcome.
func (p *peer) next() (signal.Packet, error) {
	for {
		packet, err := p.conn.Receive(p.ctx)
		if packet.Welcome == nil {
			return packet, err
		}
		p.welcome = packet.Welcome
	}
}

func (p *peer) receive() signal.Packet {
	p.Helper()
	packet, err := p.next()
	p.ok(err)
	return packet
}

// sync fails if the tracker has anything else for the connection.
func (p *peer) sync() {
	p.Helper()
	p.send(signal.Packet{Echo: true})
	if packet := p.receive(); !packet.Echo {
		p.Fatalf("%s got an unexpected %+v", p.name, packet)
	}
}

func (p *peer) refused(mentions string) {
	p.Helper()
	if packet, err := p.next(); err == nil || !strings.Contains(err.Error(), mentions) {
		p.Fatalf("%s got %+v and %v, and wanted %q", p.name, packet, err, mentions)
	}
}

func heartbeat(epoch uint64, host string, roster ...string) *signal.Heartbeat {
	beat := &signal.Heartbeat{Listing: signal.Listing{Code: "FORGED", Host: host + "\n"}, Epoch: signal.Epoch{Counter: epoch, Host: public(host)}}
	for _, name := range roster {
		beat.Roster = append(beat.Roster, public(name))
	}
	return beat
}

func (p *peer) beat(beat *signal.Heartbeat) signal.Lease {
	p.Helper()
	p.send(signal.Packet{Heartbeat: beat})
	return *p.receive().Lease
}

func (p *peer) claim(epoch uint64, roster ...string) signal.Lease {
	p.Helper()
	return p.beat(heartbeat(epoch, p.name, roster...))
}

func (p *peer) pledge(epoch uint64, host string) {
	p.Helper()
	p.send(signal.Packet{Pledge: &signal.Epoch{Counter: epoch, Host: public(host)}})
	p.sync()
}
