//go:build !js

package online

import (
	"context"
	"crypto/ed25519"
	"encoding/json"
	"errors"
	"math"
	"net"
	"net/http"
	"testing"

	"github.com/peerfray/peerfray/transport/signal"
)

// sink is a connection from an address, which takes all that is written.
type sink struct {
	net.Conn
	from string
}

func (s sink) RemoteAddr() net.Addr           { return &net.TCPAddr{IP: net.ParseIP(s.from)} }
func (s sink) LocalAddr() net.Addr            { return &net.TCPAddr{IP: net.ParseIP("192.0.2.2")} }
func (s sink) Write(data []byte) (int, error) { return len(data), nil }
func (s sink) Close() error                   { return nil }

func TestADoorPacesOnlySignallingThatLeavesByAFullUplink(t *testing.T) {
	for name, test := range map[string]struct {
		from         string
		state        http.ConnState
		tight, waits bool
	}{
		"signalling":           {"192.0.2.1", http.StateHijacked, true, true},
		"with room to spare":   {"192.0.2.1", http.StateHijacked, false, false},
		"the page":             {"192.0.2.1", http.StateActive, true, false},
		"to the owner, itself": {"127.0.0.1", http.StateHijacked, true, false},
		"to its own address":   {"192.0.2.2", http.StateHijacked, true, false},
	} {
		conn := &pacedConn{Conn: sink{from: test.from}, listener: newPacedListener(nil)}
		conn.open, conn.cancel = context.WithCancel(t.Context())
		conn.listener.tight.Store(test.tight)
		paceSignalling(conn, test.state)
		_ = conn.Close() // so a write that would wait fails instead
		if _, err := conn.Write(make([]byte, 10*pacedBurst)); errors.Is(err, net.ErrClosed) != test.waits {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestADoorReportsWhatItPacedOnce(t *testing.T) {
	d := &door{listener: newPacedListener(nil)}
	conn := &pacedConn{Conn: sink{from: "192.0.2.1"}, listener: d.listener, open: t.Context()}
	paceSignalling(conn, http.StateHijacked)
	for _, step := range []struct {
		tight bool
		want  int
	}{{true, 0}, {false, 300 + writeOverhead}, {false, 0}} {
		_, _ = conn.Write(make([]byte, 300))
		_, _ = conn.Write(make([]byte, longestKeepalive))
		if got := d.pace(step.tight); got != step.want {
			t.Errorf("%+v: got %d", step, got)
		}
	}
}

// Signalling slows a thin uplink's frames, so what a door sends all match long must not count as that.
func TestADoorDoesNotReportItsKeepalives(t *testing.T) {
	const websocketHeader = 4
	d := &door{listener: newPacedListener(nil)}
	conn := &pacedConn{Conn: sink{from: "192.0.2.1"}, listener: d.listener, open: t.Context()}
	paceSignalling(conn, http.StateHijacked)
	d.pace(true)
	lease := signal.Lease{Holder: signal.AddressOf(make([]byte, ed25519.PublicKeySize)), Epoch: math.MaxUint32}
	for _, packet := range []signal.Packet{{Echo: true}, {Lease: &lease}} {
		data, err := json.Marshal(packet)
		if err != nil {
			t.Fatal(err)
		}
		_, _ = conn.Write(make([]byte, websocketHeader+len(data)))
		if sent := d.pace(true); sent != 0 {
			t.Errorf("%s counted as %d bytes of signalling", data, sent)
		}
	}
}
