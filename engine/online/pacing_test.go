//go:build !js

package online

import (
	"context"
	"errors"
	"net"
	"net/http"
	"testing"
)

// sink is a connection from an address, which takes all that is written.
type sink struct {
	net.Conn
	from string
}

func (s sink) RemoteAddr() net.Addr           { return &net.TCPAddr{IP: net.ParseIP(s.from)} }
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
	}{{true, 0}, {false, 100 + writeOverhead}, {false, 0}} {
		_, _ = conn.Write(make([]byte, 100))
		_, _ = conn.Write(make([]byte, longestKeepalive))
		if got := d.pace(step.tight); got != step.want {
			t.Errorf("%+v: got %d", step, got)
		}
	}
}
