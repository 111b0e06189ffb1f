package e2e

import (
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/chromedp/chromedp"
)

// self waits until the tab's own player has this name, and returns it.
func (b *tab) self(name string) viewPlayer {
	b.t.Helper()
	return b.await(name+" has a seat", func(v view) bool { return v.player(name).Self }).player(name)
}

func (b *tab) leave() {
	b.t.Helper()
	b.do(chromedp.Click("#leave"), chromedp.Click("#really-leave"))
	b.awaitText("#status", "You have left")
}

func TestFounderComesBackAsItWas(t *testing.T) {
	if !isolate(t, "chromium") {
		return
	}
	_, tracker := startTrackerWith(t, "--listen", lanAddress+":0", "--web", exported(t))
	browser := startChromium(t)
	b := browser.newTab()
	b.do(chromedp.Navigate(tracker+"/?name=Ada"), chromedp.Click("#lobby"), chromedp.Click("#create"))
	founder, address := b.self("Ada"), evaluate[string](b, "location.href")
	other := lanPeer(t, "join", address)
	other.await("stats", meshed(2))
	b.chat("/name Countess")
	b.chat("/watch")
	b.await("it watches under the new name", func(v view) bool { return v.Watching && v.player("Countess").Self })

	b.do(chromedp.Reload())
	back := b.await("it is back", func(v view) bool { return len(v.Players) == 2 })
	later := b.await("time passes", func(v view) bool { return v.Millis > back.Millis+700 })
	if again := later.player("Countess"); again.ID != founder.ID || again.Fighting {
		t.Errorf("after a reload the players are %+v", later.Players)
	}

	b.close()
	browser.do(chromedp.Navigate(tracker + "/healthz"))
	browser.awaitTrue("the closed tab has let go of its key", `JSON.parse(localStorage["peerfray.spare.`+back.Code+`"]).heldUntil <= Date.now()`)
	if again := browser.play(tracker+"/"+back.Code, "Ada", ""); again.ID != founder.ID || !again.Admin {
		t.Errorf("was %+v, and in a new tab is %+v", founder, again)
	}
}

func TestJoinScreenAlwaysLeadsOn(t *testing.T) {
	if !isolate(t, "chromium") {
		return
	}
	_, tracker := startTrackerWith(t, "--listen", lanAddress+":0", "--web", exported(t))
	var down atomic.Bool
	target, _ := url.Parse(tracker)
	proxy := httputil.NewSingleHostReverseProxy(target)
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if down.Load() && r.URL.Path == "/v1/matches" {
			w.WriteHeader(http.StatusBadGateway)
		} else {
			proxy.ServeHTTP(w, r)
		}
	}))
	t.Cleanup(site.Close)
	locked := lanPeer(t, "host", "--tracker", tracker, "--password", "sesame", "--name", "A host with a long name", "--mode", "deathmatch")
	locked.ready()

	// The match in the address is over, as it may be by a reload.
	down.Store(true)
	b := startChromium(t)
	b.do(chromedp.Navigate(site.URL + "/?name=Ada&code=ABCDEFGH"))
	b.awaitText("#status.failed", "")
	b.awaitText("#listing", "Cannot reach the tracker")
	b.awaitTrue("a field has the focus", `document.activeElement.id === "name"`)
	down.Store(false)
	b.awaitText("#matches", "password")
	b.do(chromedp.Focus("#matches button"))
	b.awaitTrue("the tracker's error has gone", `!document.body.innerText.includes("Cannot reach")`)
	second := lanPeer(t, "host", "--tracker", tracker, "--name", "Second")
	b.awaitText("#matches", "Second")
	b.awaitTrue("the row keeps the focus", `document.activeElement.innerText.startsWith("A host with")`)

	b.do(chromedp.KeyEvent("\r"))
	b.awaitText("#status", "needs a password")
	b.do(chromedp.KeyEvent("sesame\r"))
	b.self("Ada")
	locked.say("said in the first match")
	b.awaitText("#lines", "said in the first match")
	b.leave()

	b.do(chromedp.Click("#create"))
	code := b.await("it has started a match", func(v view) bool { return v.Phase == "lobby" }).Code
	if evaluate[bool](b, `document.getElementById("lines").textContent.includes("first match")`) {
		t.Error("the chat of one match is shown in the next")
	}
	lanPeer(t, "join", code, "--tracker", tracker).ready() // with no password
	b.leave()

	b.do(chromedp.SendKeys("#code", strings.TrimPrefix(second.ready().Invite, "http://")+"\r"))
	b.awaitText("#players", "Second")
	b.leave()
	b.becomePhone().checkFits("phone-left")
}
