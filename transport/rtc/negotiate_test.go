//go:build !js

package rtc

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/netip"
	"testing"
	"time"

	"github.com/peerfray/peerfray/transport"
)

// alone returns a network on loopback whose signalling goes nowhere. It loses every packet, so
// that made-up candidates lead nowhere either.
func alone(t testing.TB) *Network {
	network, err := New(Config{Address: "m", Bind: netip.MustParseAddr("127.0.0.1"), Loss: 1})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(network.Close)
	return network
}

// inside runs on the network's goroutine, so no sweep comes between its steps.
func (n *Network) inside(do func()) {
	done := make(chan struct{})
	n.chores <- func() { do(); close(done) }
	<-done
}

func encoded(kind signalKind, id int, body string) []byte {
	data, _ := json.Marshal(signal{Kind: kind, ID: uint64(id), Body: body})
	return data
}

func TestOneSenderCannotStartAttemptsWithoutEnd(t *testing.T) {
	n := alone(t)
	n.inside(func() {
		began := time.Now()
		for id := range 2 * maxAttempts {
			_ = n.onSignal("flooder", encoded(offerSignal, id, "v=9"))
		}
		if allowed := attemptBurst + int(time.Since(began)/attemptEvery); len(n.links) > allowed {
			t.Errorf("%d links were made, and %d are allowed", len(n.links), allowed)
		}
		if err := n.onSignal("honest", encoded(knockSignal, 1000, "")); err != nil || n.attempt("honest") == nil {
			t.Errorf("another peer's knock gave %v", err)
		}
	})
}

func TestOnlyLiveAttemptsCountTowardTheLimit(t *testing.T) {
	n := alone(t)
	n.inside(func() {
		for id := range maxAttempts {
			_ = n.onSignal(transport.Address(fmt.Sprint("failed", id)), encoded(offerSignal, id, "v=9"))
		}
		for id := maxAttempts; id <= 2*maxAttempts; id++ {
			err := n.onSignal(transport.Address(fmt.Sprint("knocker", id)), encoded(knockSignal, id, ""))
			if over := id == 2*maxAttempts; over != errors.Is(err, errTooManyAttempts) {
				t.Errorf("knock %d gave %v", id-maxAttempts, err)
			}
		}
	})
}

// FuzzSignalling gives a network a knock and then any two signals.
func FuzzSignalling(f *testing.F) {
	source := alone(f)
	source.Signal("a", encoded(knockSignal, 1, ""))
	var offer signal
	for offer.Kind != offerSignal {
		if err := json.Unmarshal((<-source.Events()).Data, &offer); err != nil {
			f.Fatal(err)
		}
	}
	candidate := encoded(candidateSignal, 2, "candidate:1 1 udp 2130706431 127.0.0.1 9 typ host")
	f.Add(encoded(offerSignal, 2, offer.Body), candidate)
	f.Add(candidate, encoded(offerSignal, 2, offer.Body))
	f.Add(encoded(answerSignal, 2, offer.Body), candidate)
	f.Fuzz(func(t *testing.T, first, second []byte) {
		n := alone(t)
		n.inside(func() {
			if err := n.onSignal("a", encoded(knockSignal, 1, "")); err != nil {
				t.Error(err)
				return
			}
			n.links[0].id = 2
			for _, data := range [][]byte{first, second} {
				_ = n.onSignal("a", data)
			}
			live := 0
			for _, l := range n.links {
				if !l.isClosed() {
					live++
				}
			}
			if live > 1 {
				t.Errorf("one peer has %d attempts", live)
			}
		})
	})
}
