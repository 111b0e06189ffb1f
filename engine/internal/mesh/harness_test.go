package mesh

import (
	"crypto/ed25519"
	"crypto/sha256"
	"log/slog"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/peerfray/peerfray/host"
	"github.com/peerfray/peerfray/msgs"
	"github.com/peerfray/peerfray/transport"
	"github.com/peerfray/peerfray/transport/sim"
)

const ms = time.Millisecond

var steady = sim.Conditions{Delay: 20 * ms}

// scene is some meshes on a simulated network.
type scene struct {
	*testing.T
	net   *sim.Network
	match ed25519.PrivateKey
}

func newScene(t *testing.T, seed uint64, conditions sim.Conditions) *scene {
	return &scene{t, sim.New(seed, conditions), keyOf("match")}
}

func keyOf(name string) ed25519.PrivateKey {
	seed := sha256.Sum256([]byte(name))
	return ed25519.NewKeyFromSeed(seed[:])
}

// peer owns a mesh, steps it only when it asks or a packet comes, and records what it reports.
type peer struct {
	*Mesh
	scene   *scene
	node    *sim.Node
	contact msgs.Contact
	says    msgs.Beat
	blocked bool
	wakeAt  time.Duration
	stepped func()

	admitted  bool
	dismissed *msgs.Refusal
	met       int
	heardBeat msgs.Beat
	updates   []Update
	posts     []uint16
}

func (p *peer) Refuses(msgs.PlayerID, bool) *msgs.Refusal { return nil }
func (p *peer) Roster() []msgs.Contact                    { return []msgs.Contact{p.contact} }
func (p *peer) Beat() msgs.Beat                           { return p.says }
func (p *peer) Admitted(roster []msgs.Contact)            { p.admitted = true; p.Want(roster) }
func (p *peer) Dismissed(_ *Session, r *msgs.Refusal)     { p.dismissed = r }
func (p *peer) Met(*Session)                              { p.met++ }
func (p *peer) Forgot(*Session)                           {}
func (p *peer) ReceivedBeat(_ *Session, b msgs.Beat)      { p.heardBeat = b }
func (p *peer) ReceivedValue(_ *Session, u Update) {
	u.Body = slices.Clone(u.Body)
	p.updates = append(p.updates, u)
}

func (p *peer) Received(_ *Session, m msgs.Message) {
	if post, ok := m.(*msgs.Post); ok {
		p.posts = append(p.posts, post.Message)
	}
}

func credentialsOf(t *testing.T, name string, c Credentials) *Credentials {
	c.Player = keyOf(name)
	contact := msgs.Contact{Player: msgs.PlayerID(c.Player.Public().(ed25519.PublicKey)), Incarnation: 1, Address: name}
	if err := c.Issue(contact, rand.NewChaCha8(sha256.Sum256([]byte("box "+name)))); err != nil {
		t.Fatal(err)
	}
	return &c
}

// add starts a peer that holds the match key, unless change takes it away.
func (s *scene) add(name string, change func(*Credentials)) *peer {
	c := Credentials{Game: "test", Password: "open", Match: s.match, Code: msgs.CodeOf(s.match.Public().(ed25519.PublicKey))}
	if change != nil {
		change(&c)
	}
	credentials := credentialsOf(s.T, name, c)
	p := &peer{scene: s, contact: credentials.card.Contact}
	p.node = s.net.Attach(transport.Address(name), func(e transport.Event) { p.step(e) })
	p.Mesh = New(Config{
		Credentials: credentials, Network: p.node, Owner: p,
		Random: rand.NewChaCha8(sha256.Sum256([]byte(name))), Log: slog.New(slog.DiscardHandler),
	})
	p.SetRate(30)
	p.step()
	return p
}

func (p *peer) advance() {
	now := p.scene.net.Now()
	p.Advance(host.Now{Real: now, Awake: now}, now)
}

func (p *peer) step(events ...transport.Event) {
	if p.blocked {
		return
	}
	p.advance()
	if p.stepped != nil {
		p.stepped()
	}
	for _, e := range events {
		p.Handle(e)
	}
	net := p.scene.net
	if due := max(p.Flush(), net.Now()+time.Microsecond); due != p.wakeAt {
		p.wakeAt = due
		net.At(due, func() {
			if p.wakeAt == due {
				p.step()
			}
		})
	}
}

// to returns the session with another peer, as of now.
func (p *peer) to(other *peer) *Session {
	p.advance()
	return p.Session(other.contact.Player)
}

func (p *peer) reaches(other *peer) bool { return p.to(other) != nil && p.to(other).Up() }

// link has each peer want all the others, and waits until all are up.
func (s *scene) link(peers ...*peer) {
	s.Helper()
	for _, p := range peers {
		var others []msgs.Contact
		for _, other := range peers {
			if other != p {
				others = append(others, other.contact)
			}
		}
		p.Want(others)
	}
	for _, p := range peers {
		for _, other := range peers {
			s.until("a session is up", 30*time.Second, func() bool { return p == other || p.reaches(other) })
		}
	}
}

// pair returns a host and its follower.
func (s *scene) pair() (leader, follower *peer) {
	s.Helper()
	leader, follower = s.add("a", nil), s.add("b", nil)
	leader.says.Hosting = true
	s.link(leader, follower)
	return leader, follower
}

// relayedPair returns two peers that can talk only through a third.
func (s *scene) relayedPair() (a, b *peer) {
	s.Helper()
	s.cut(true)
	a, b = s.add("a", nil), s.add("b", nil)
	s.link(a, b, s.add("relay", nil))
	return a, b
}

// cut cuts or mends both paths between the peers named a and b.
func (s *scene) cut(cut bool) {
	s.net.Path("a", "b").Cut, s.net.Path("b", "a").Cut = cut, cut
}

func (s *scene) run(d time.Duration) {
	for end := s.net.Now() + d; s.net.Step(end); {
	}
}

func (s *scene) until(what string, limit time.Duration, done func() bool) {
	s.Helper()
	for end := s.net.Now() + limit; !done(); {
		if !s.net.Step(end) {
			s.Fatalf("waited %v until %s", limit, what)
		}
	}
}

func must(t interface {
	Helper()
	Fatalf(string, ...any)
}, ok bool, format string, args ...any,
) {
	t.Helper()
	if !ok {
		t.Fatalf(format, args...)
	}
}
