//go:build !js

package nostr

import (
	"encoding/base64"
	"errors"
	"flag"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/peerfray/peerfray/engine"
	"github.com/peerfray/peerfray/engine/online"
)

func TestMain(m *testing.M) {
	_ = flag.Set("test.parallel", "8") // these tests mostly wait
	goleak.VerifyTestMain(m)
}

var game = engine.NewGame("test", "1")

func on(relays ...string) online.Options {
	return online.Options{Listen: "127.0.0.1:0", Meet: Relays(relays...)}
}

func enter(t *testing.T, invite string, options online.Options) *engine.Match {
	t.Helper()
	match, err := online.HostOrJoin(t.Context(), game, invite, options)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(match.Close)
	return match
}

// fromAfar returns an invite without its door, which is out of reach from another home.
func fromAfar(match *engine.Match) string {
	_, place, _ := strings.Cut(match.Invite(), "#")
	return match.Code() + "#" + place
}

func until(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("gave up waiting until " + what)
		}
	}
}

// deadRelay is a web server that is no relay.
func deadRelay(t *testing.T) string {
	server := httptest.NewServer(http.NotFoundHandler())
	t.Cleanup(server.Close)
	return "ws" + strings.TrimPrefix(server.URL, "http")
}

func TestAJoinCostsARelayAFewSealedEventsAndPlayCostsNone(t *testing.T) {
	t.Parallel()
	relay := newStandIn(t)
	founder := enter(t, "", on(relay.url))
	var events []event
	for players := 2; players <= 5; players++ {
		enter(t, fromAfar(founder), on())
		before := len(events)
		if events, _, _ = relay.seen(); len(events)-before < 3 || len(events)-before > 6 {
			t.Errorf("player %d cost %d events", players, len(events)-before)
		}
	}
	time.Sleep(5 * time.Second) // longer than any member waits for its turn to answer
	if later, _, listeners := relay.seen(); len(later) > len(events) || listeners != 5 {
		t.Errorf("%d members listen, and sent %d events while nobody knocked", listeners, len(later)-len(events))
	}
	for _, e := range events {
		content, _ := base64.StdEncoding.DecodeString(e.Content)
		for _, private := range []string{founder.Code(), "127.0.0.1", "fingerprint", `"from"`} {
			if strings.Contains(string(encode(e))+string(content), private) {
				t.Errorf("the relay can read %s", private)
			}
		}
	}
}

func TestFirstInviteOutlivesTheFounderAndAllRelaysButOne(t *testing.T) {
	t.Parallel()
	relay := newStandIn(t)
	founder := enter(t, "", on(deadRelay(t), relay.url, deadRelay(t)))
	invite := fromAfar(founder)
	guest := enter(t, invite, on())
	founder.Close()
	relay.restart()
	if late := enter(t, invite, on()); fromAfar(late) != invite || fromAfar(guest) != invite {
		t.Errorf("the invites are %s and %s", late.Invite(), guest.Invite())
	}
}

func TestARefusalIsObeyed(t *testing.T) {
	t.Parallel()
	strict, kind := newStandIn(t), newStandIn(t)
	strict.refusal = "rate-limited: slow down"
	founder := enter(t, "", on(strict.url, kind.url))
	until(t, "the founder listens", func() bool { _, _, listeners := strict.seen(); return listeners == 1 })
	enter(t, fromAfar(founder), on())
	until(t, "both have been refused", func() bool { _, dials, listeners := strict.seen(); return dials == 2 && listeners == 0 })
	time.Sleep(3 * redialSoonest)
	if _, dials, _ := strict.seen(); dials != 2 {
		t.Errorf("it was dialled %d times", dials)
	}
}

func TestPausesGrowAndDependOnTheReason(t *testing.T) {
	for _, test := range []struct {
		err        error
		othersWork bool
		want       []time.Duration // in seconds
	}{
		{refusal("rate-limited: slow down"), false, []time.Duration{30, 60, 120, 240}},
		{refusal("blocked: no"), false, []time.Duration{600, 1200, 2400, 3600, 3600}},
		{errSilent, true, []time.Duration{1, 2, 4, 8, 16}},
		{errSilent, false, []time.Duration{1, 2, 4, 8, 8}},
	} {
		var b backoff
		for _, want := range test.want {
			if got := b.after(test.err, time.Second, test.othersWork); got != want*time.Second {
				t.Errorf("after %q came %v, not %d s", test.err, got, want)
			}
		}
	}
}

func TestFailuresNameTheirCause(t *testing.T) {
	t.Parallel()
	relay, strict := newStandIn(t), newStandIn(t)
	strict.refusal = "restricted: members only\x1b[2J"
	ended := enter(t, "", on(relay.url))
	ended.Close()
	for want, test := range map[string]struct {
		invite  string
		options online.Options
		kind    error
	}{
		"no relay can be used":   {"", on(deadRelay(t)), engine.ErrUnreachable},
		"not a relay's address":  {"", on("http://localhost"), nil},
		"refused: restricted":    {fromAfar(enter(t, "", on(strict.url))), on(), engine.ErrUnreachable},
		"the match has ended":    {fromAfar(ended), on(), engine.ErrUnknownCode},
		"its options need Meet,": {fromAfar(ended), online.Options{Listen: "127.0.0.1:0"}, nil},
	} {
		_, err := online.HostOrJoin(t.Context(), game, test.invite, test.options)
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "\x1b") || test.kind != nil && !errors.Is(err, test.kind) {
			t.Errorf("wanted %q, and got %q", want, err)
		}
	}
}

func TestCheckTellsAWorkingRelayFromOthers(t *testing.T) {
	t.Parallel()
	strict := newStandIn(t)
	strict.refusal = "invalid: created_at is too old"
	if err := Check(t.Context(), newStandIn(t).url); err != nil {
		t.Error(err)
	}
	for relay, want := range map[string]string{strict.url: "clock", deadRelay(t): "status 404"} {
		if err := Check(t.Context(), relay); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("wanted %q, and got %v", want, err)
		}
	}
}

func TestInternetKeepsThePeersOwnServersFirst(t *testing.T) {
	options := Internet(online.Options{Meet: Relays("ws://own"), ICEServers: []string{"stun:own"}})
	if got := options.Meet.Relays(); !slices.Equal(got, append([]string{"ws://own"}, PublicRelays()...)) {
		t.Errorf("the relays are %v", got)
	}
	if !slices.Equal(options.ICEServers, append([]string{"stun:own"}, PublicSTUN()...)) {
		t.Errorf("the ICE servers are %v", options.ICEServers)
	}
}

func FuzzWhatARelaySends(f *testing.F) {
	own := newTopic("secret", "ABCDEFGH")
	f.Add(encode("EVENT", subscription, newTopic("another", "ABCDEFGH").wrap([]byte("{}"), newSigner(), time.Now())))
	f.Add([]byte(`["OK","id",false,"blocked: no"]`))
	f.Add([]byte(`["EVENT"]`))
	f.Fuzz(func(t *testing.T, text []byte) {
		if m, err := parseMessage(text); err == nil {
			if _, err := own.unwrap(m.text); err == nil {
				t.Fatalf("%s opened without the secret", text)
			}
		}
	})
}
