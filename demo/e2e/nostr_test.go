//go:build unix

package e2e

import (
	"bytes"
	"compress/gzip"
	"os"
	"strings"
	"testing"
)

// nostrRelay is npm's @nostr-relay/core, running.
type nostrRelay struct {
	*process
	url string
}

func startNostrRelay(t testing.TB, address string) nostrRelay {
	t.Helper()
	if _, err := os.Stat("testdata/relay/node_modules"); err != nil {
		skip(t, "it needs Node, and npm ci in demo/e2e/testdata/relay")
	}
	relay := run(t, "node", "testdata/relay/server.js", address)
	return nostrRelay{relay, relay.awaitText(`url=(\S+)`)}
}

func (r nostrRelay) events() int { return strings.Count(r.text(), "EVENT") }

// withoutDoor returns an invite as it is to a player who cannot reach the door in it.
func withoutDoor(e event) string {
	_, place, _ := strings.Cut(e.Invite, "#")
	return e.Code + "#" + place
}

func TestRelaysAddLittleToADownloadAndOnlyForGamesThatUseThem(t *testing.T) {
	skipUnlessAll(t, "it builds for the browser twice")
	t.Parallel()
	var sizes []int
	for _, tag := range []string{"norelays", "relays"} {
		program, err := os.ReadFile(built(t, tag+".wasm", "demo/e2e/meeter", []string{"GOOS=js", "GOARCH=wasm"}, "-trimpath", "-ldflags=-s -w", "-tags="+tag))
		must(t, err)
		for _, code := range []string{"online/nostr.", "meeting.(*room)"} {
			if bytes.Contains(program, []byte(code)) != (tag == "relays") {
				t.Errorf("with %s, %s is where it should not be, or missing", tag, code)
			}
		}
		var compressed bytes.Buffer
		compressor := gzip.NewWriter(&compressed)
		_, _ = compressor.Write(program) // a buffer takes all
		must(t, compressor.Close())
		sizes = append(sizes, compressed.Len())
	}
	if t.Logf("with gzip, %d bytes become %d", sizes[0], sizes[1]); sizes[1]-sizes[0] > 200_000 {
		t.Error("that is more than 200 KB")
	}
}
