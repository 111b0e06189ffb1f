//go:build unix

package e2e

import (
	"strings"
	"syscall"
	"testing"
)

func TestJoiningASuspendedFounderNamesTheCause(t *testing.T) {
	t.Parallel()
	_, tracker := startTracker(t, "127.0.0.1:0")
	founder := peer(t, "host", "--tracker", tracker)
	door, _, _ := strings.Cut(founder.ready().Invite, "?")
	founder.signal(syscall.SIGSTOP)
	for code, guest := range map[string]*process{
		"unreachable": peer(t, "join", door),
		"no_route":    peer(t, "join", founder.ready().Code, "--tracker", tracker),
	} {
		if e := guest.await("error", nil); e.Code != code || !strings.Contains(e.Message, "suspended") || strings.Contains(e.Message, "router") {
			t.Errorf("got %s: %s", e.Code, e.Message)
		}
	}
}
