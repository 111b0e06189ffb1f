package e2e

import (
	"fmt"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"github.com/peerfray/peerfray/host/tracker"
)

// blockerReport is what the game in ./blocker says of itself. Times are Unix milliseconds.
type blockerReport struct {
	Invite, Hash     string
	Hosts            bool
	Index            int64
	Submitted, Tally int
	Began, Ended     int64      // its block
	OtherAt          int64      // the newest value of the other's entity
	Trips            [][2]int64 // when each of its actions was submitted and confirmed
	Mishaps          []string
}

// confirmedBetween reports whether an action was both submitted and confirmed in a span.
func (r blockerReport) confirmedBetween(from, to int64) bool {
	return slices.ContainsFunc(r.Trips, func(trip [2]int64) bool { return trip[0] > from && trip[1] < to })
}

func (b *tab) callBlocker(format string, args ...any) {
	b.t.Helper()
	b.do(chromedp.Evaluate[chromedp.Void]("blocker." + fmt.Sprintf(format, args...)))
}

// awaitBlocker fails at once if the player has seen anyone leave, been reset or lost an entity.
func (b *tab) awaitBlocker(what string, holds func(blockerReport) bool) (r blockerReport) {
	b.t.Helper()
	eventually(b.t, what, func() bool {
		if r = evaluate[blockerReport](b, "blocker.report()"); len(r.Mishaps) > 0 {
			b.t.Fatalf("while waiting until %s: %q", what, r.Mishaps[:min(len(r.Mishaps), 5)])
		}
		return r.Invite != "" && holds(r)
	})
	return r
}

type blockCase struct {
	length       time.Duration
	announced    bool
	silenceLimit time.Duration
}

func TestBrowserThatBlocksItsThreadStaysInTheMatch(t *testing.T) {
	if !isolate(t, "chromium") {
		return
	}
	matches := tracker.New(tracker.Options{Page: wasmPage(t, "blocker.wasm", "demo/e2e/blocker")})
	server := httptest.NewServer(matches)
	t.Cleanup(server.Close)
	t.Cleanup(matches.Close)
	// Tabs of one browser may share a renderer, and so a thread.
	browsers := [2]*tab{startChromium(t), startChromium(t)}
	for name, c := range map[string]blockCase{
		"announced":                         {length: 5 * time.Second, announced: true},
		"unannounced":                       {length: 2 * time.Second},
		"announced, past the silence limit": {length: 6 * time.Second, announced: true, silenceLimit: 3 * time.Second},
	} {
		for _, role := range []string{"host", "follower"} {
			t.Run(name+", as "+role, func(t *testing.T) {
				host, follower := &tab{t: t, ctx: browsers[0].ctx}, &tab{t: t, ctx: browsers[1].ctx}
				c.meet(server.URL, host, follower)
				if role == "host" {
					c.play(t, host, follower)
				} else {
					c.play(t, follower, host)
				}
			})
		}
	}
}

// meet starts a match, and returns once entities and actions flow both ways.
func (c blockCase) meet(url string, host, follower *tab) {
	for _, b := range []*tab{host, follower} {
		b.do(chromedp.Navigate(url))
		eventually(b.t, "the game has loaded", func() bool { return evaluate[bool](b, `"blocker" in globalThis`) })
	}
	host.callBlocker("found(%q, %d)", url, c.silenceLimit.Milliseconds())
	founded := host.awaitBlocker("the match is listed", func(r blockerReport) bool {
		return slices.ContainsFunc(list(host.t, url), func(l listing) bool { return strings.HasSuffix(r.Invite, l.Code) })
	})
	follower.callBlocker("join(%q)", founded.Invite)
	for _, b := range []*tab{follower, host} {
		b.awaitBlocker("both play, and the founder hosts", func(r blockerReport) bool {
			return r.OtherAt > 0 && len(r.Trips) >= 50 && r.Hosts == (b == host)
		})
	}
}

func (c blockCase) play(t *testing.T, blocker, other *tab) {
	blocker.callBlocker("block(%d, %t)", c.length.Milliseconds(), c.announced)
	block := blocker.awaitBlocker("the block is over", func(r blockerReport) bool { return r.Ended > 0 })
	for _, b := range []*tab{blocker, other} {
		r := b.awaitBlocker("play goes on", func(r blockerReport) bool {
			return r.OtherAt > block.Ended && r.confirmedBetween(block.Ended, time.Now().UnixMilli())
		})
		if b == other && c.announced && !r.confirmedBetween(block.Began, block.Ended) {
			t.Error("none of the other's actions was confirmed during the block")
		}
	}

	submitted := 0
	for _, b := range []*tab{blocker, other} {
		b.callBlocker("rest()")
		submitted += b.awaitBlocker("every action is confirmed", func(r blockerReport) bool { return len(r.Trips) == r.Submitted }).Submitted
	}
	var theirs blockerReport
	ours := blocker.awaitBlocker("both are at one index, with every action counted once", func(r blockerReport) bool {
		theirs = other.awaitBlocker("the other reports", func(blockerReport) bool { return true })
		return r.Index == theirs.Index && r.Tally == submitted
	})
	if ours.Hash != theirs.Hash || ours.Hosts == theirs.Hosts {
		t.Errorf("at index %d the states are %s and %s, and they host: %t and %t", ours.Index, ours.Hash, theirs.Hash, ours.Hosts, theirs.Hosts)
	}
}
