package e2e

import (
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/chromedp"
)

// chromiumsCap is how many peer connections a page may hold, closed or not.
const chromiumsCap = 500

// countConnections has a page count the peer connections that it has made, and the most that the
// browser has held at once.
const countConnections = `{
	globalThis.connections = { made: 0, most: 0 };
	globalThis.RTCPeerConnection = class extends RTCPeerConnection {
		constructor(settings) {
			super(settings);
			connections.made++;
			connections.most = Math.max(connections.most, connections.made - collected);
			registry.register(this);
		}
	};
	let collected = 0;
	const registry = new FinalizationRegistry(() => collected++);
}`

func TestRedialsStayUnderChromiumsCap(t *testing.T) {
	if !isolate(t, "chromium") {
		return
	}
	site := httptest.NewServer(wasmPage(t, "redial.wasm", "demo/e2e/redial"))
	t.Cleanup(site.Close)
	b := startChromium(t)
	_, err := chromedp.Call(b.ctx, page.AddScriptToEvaluateOnNewDocument, page.AddScriptToEvaluateOnNewDocumentParams{Source: countConnections})
	must(t, err)
	b.do(chromedp.Navigate(site.URL))
	var title string
	eventually(t, "the attempts end", func() bool { title = evaluate[string](b, "document.title"); return strings.HasPrefix(title, "ended") })
	count := evaluate[struct{ Made, Most int }](b, "connections")
	t.Logf("made %d connections, and held at most %d", count.Made, count.Most)
	if title != "ended: well" {
		t.Fatal(title)
	}
	if count.Made <= chromiumsCap || count.Most > chromiumsCap/2 {
		t.Errorf("want more than %d made, and at most half of that held", chromiumsCap)
	}
}

func TestFirefoxSkipsServersThatItRefusesAndKnowsARelay(t *testing.T) {
	if !isolate(t, "firefox-esr", "nft") {
		return
	}
	newInternet(t)
	refused := []string{"stuns:" + server + ":5349", "stun:" + server + ":25"}
	tracker := viaTracker(t, withTURN("--web", exported(t), "--stun", strings.Join(refused, ","))...)
	native := lanPeer(t, slices.Concat([]string{"host", "--name", "Native"}, tracker)...)
	fox := startFirefox(t)
	// The page is made to use a relay without the engine knowing, as it would be by a strict router.
	fox.call("script.addPreloadScript", object{"functionDeclaration": `() => {
		globalThis.warnings = [];
		console.warn = (text) => warnings.push(text);
		globalThis.RTCPeerConnection = class extends RTCPeerConnection {
			constructor(settings) { super({ ...settings, iceTransportPolicy: "relay" }); }
		};
	}`})
	fox.call("browsingContext.navigate", object{"context": fox.context, "url": native.ready().Invite + "?name=Fox", "wait": "complete"})
	seen := fox.await("Firefox has a seat", func(v view) bool { return v.player("Fox").Self && v.player("Native").Route != "none" })
	if route := seen.player("Native").Route; route != "turn" {
		t.Errorf("the route is %s", route)
	}
	warnings := fox.evaluate(`warnings.join("\n")`)
	for _, url := range refused {
		if strings.Count(warnings, "skipping "+url) != 1 {
			t.Errorf("%s should be named once in: %s", url, warnings)
		}
	}
}
