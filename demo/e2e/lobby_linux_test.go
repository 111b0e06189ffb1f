package e2e

import (
	"context"
	"encoding/json"
	"log/slog"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/security"
	"github.com/chromedp/chromedp"

	"github.com/peerfray/peerfray/demo/e2e/lobby"
	"github.com/peerfray/peerfray/engine"
	"github.com/peerfray/peerfray/engine/online"
)

const (
	lanAddress = "10.77.0.1"
	lobbyPage  = `<body style="height: 100vh"><script src="wasm_exec.js"></script><script>
const go = new Go();
WebAssembly.instantiateStreaming(fetch("lobby.wasm"), go.importObject).then((built) => go.run(built.instance));
</script>`
)

func lobbyProgram(t *testing.T) string {
	return built(t, "lobby.wasm", "demo/e2e/lobby/wasm", []string{"GOOS=js", "GOARCH=wasm"}, "-trimpath")
}

// isolateLobby builds first, so that runs that go side by side do not each do so.
func isolateLobby(t *testing.T, needs ...string) bool {
	if runsAll() {
		lobbyProgram(t)
	}
	return isolate(t, append(needs, "chromium")...)
}

// lobbyFiles returns a folder such as a game would put on static hosting.
func lobbyFiles(t *testing.T) string {
	root, _ := exec.Command("go", "env", "GOROOT").Output()
	folder := t.TempDir()
	must(t, os.WriteFile(filepath.Join(folder, "index.html"), []byte(lobbyPage), 0o600))
	must(t, os.Symlink(filepath.Join(strings.TrimSpace(string(root)), "lib/wasm/wasm_exec.js"), filepath.Join(folder, "wasm_exec.js")))
	must(t, os.Symlink(lobbyProgram(t), filepath.Join(folder, "lobby.wasm")))
	return folder
}

// staticHost is a server that knows nothing of peerfray. It has yet to be started.
func staticHost(t *testing.T, folder string) *httptest.Server {
	listener, err := net.Listen("tcp", lanAddress+":0")
	must(t, err)
	host := &httptest.Server{Listener: listener, Config: &http.Server{Handler: http.FileServer(http.Dir(folder))}}
	t.Cleanup(host.Close)
	return host
}

// enterLobby opens a page and clicks on it.
func (b *tab) enterLobby(address string) {
	b.t.Helper()
	b.do(chromedp.Navigate(address))
	eventually(b.t, "the lobby has loaded", func() bool { return evaluate[string](b, "globalThis.view") != "" })
	b.do(chromedp.Click("body"))
}

func (b *tab) awaitLobby(what string, holds func(lobby.View) bool) (v lobby.View) {
	b.t.Helper()
	eventually(b.t, what, func() bool {
		v = lobby.View{}
		_ = json.Unmarshal([]byte(evaluate[string](b, "globalThis.view")), &v) // it is empty between pages
		if v.Closed != "" && !holds(v) {
			b.t.Fatalf("waiting until %s: %s", what, v.Closed)
		}
		return holds(v)
	})
	return v
}

func (b *tab) awaitRoute(name, route string) {
	b.t.Helper()
	b.awaitLobby("the route to "+name+" is "+route, func(v lobby.View) bool { return v.Routes[name] == route })
}

// awaitListed returns the code of a tracker's only match.
func awaitListed(t *testing.T, tracker, host string) (code string) {
	t.Helper()
	eventually(t, "the list shows "+host, func() bool {
		listings, err := online.List(context.Background(), tracker, online.Filter{})
		for _, l := range listings {
			if l.Host == host {
				code = string(l.Code)
			}
		}
		return err == nil && code != ""
	})
	return code
}

// nativeLobby hosts if there is no invite.
func nativeLobby(t *testing.T, invite string, options online.Options) (match *engine.Match) {
	t.Helper()
	var err error
	if invite == "" {
		match, err = online.Host(context.Background(), lobby.New(), options)
	} else {
		match, err = online.Join(context.Background(), lobby.New(), invite, options)
	}
	must(t, err)
	t.Cleanup(match.Close)
	return match
}

func TestBrowserCreatesAMatchThroughATracker(t *testing.T) {
	if !isolateLobby(t) {
		return
	}
	files, ada := lobbyFiles(t), startChromium(t)
	static := staticHost(t, files)
	static.Start()
	_, tracker := startTrackerWith(t, "--listen", lanAddress+":0", "--turn-ip", lanAddress, "--web", files, "--origin", static.URL)

	// Every link needs the tracker's TURN credentials, and no native peer takes part at first.
	ada.enterLobby(static.URL + "/?create&relay&name=Ada&tracker=" + tracker)
	code := awaitListed(t, tracker, "Ada")
	invite := ada.awaitLobby("Ada hosts", func(v lobby.View) bool { return v.Host == "Ada" }).Invite
	if invite != tracker+"/"+code {
		t.Fatalf("the invite is %s", invite)
	}
	grace := ada.newTab()
	grace.enterLobby(tracker + "/" + strings.ToLower(code) + "/?name=Grace")
	grace.awaitRoute("Ada", "turn")
	native := nativeLobby(t, invite, online.Options{Name: "Native"})
	ada.awaitRoute("Native", "turn")
	for _, player := range native.Players() {
		if player.Door != "" {
			t.Errorf("the roster shows %s at %s", player.Name, player.Door)
		}
	}
	if metric(t, tracker, "peerfray_turn_relayed_bytes_total") == 0 {
		t.Error("nothing went through the relay")
	}

	secure := staticHost(t, files)
	secure.StartTLS()
	_, err := chromedp.Call(grace.ctx, security.SetIgnoreCertificateErrors, security.SetIgnoreCertificateErrorsParams{Ignore: true})
	must(t, err)
	foreign := staticHost(t, files)
	foreign.Start()
	for site, cause := range map[string]string{secure.URL: "may not use an http tracker", foreign.URL: "refuse this page's origin"} {
		grace.enterLobby(site + "/?create&tracker=" + tracker)
		grace.awaitLobby("the page says why not", func(v lobby.View) bool { return strings.Contains(v.Closed, cause) })
	}
}

func TestBrowsersAndANativePeerMeetWithNoSTUNAndNoMulticast(t *testing.T) {
	if !isolateLobby(t, "nft") {
		return
	}
	ip(t, "link set lan0 multicast off")
	must(t, exec.Command("nft", `add table inet lan
		add chain inet lan output { type filter hook output priority 0; }
		add rule inet lan output udp dport 5353 drop`).Run())
	_, tracker := startTrackerWith(t, "--listen", lanAddress+":0", "--ice-listen", "off", "--web", lobbyFiles(t))
	ada, grace := startChromium(t), startChromium(t) // tabs of one browser would know each other's hidden names
	warnings := &process{}
	options := online.Options{Name: "Native", Tracker: tracker, Log: slog.New(slog.NewTextHandler(warnings, nil))}

	ada.enterLobby(tracker + "/?create&name=Ada&tracker=" + tracker)
	invite := nativeLobby(t, awaitListed(t, tracker, "Ada"), options).Invite()
	ada.awaitRoute("Native", "direct")
	grace.enterLobby(invite + "?name=Grace")
	grace.awaitRoute("Native", "direct")
	grace.awaitRoute("Ada", "peer")
	ada.awaitRoute("Grace", "peer")

	grace.enterLobby(nativeLobby(t, "", options).Invite() + "?name=Grace")
	grace.awaitRoute("Native", "direct")
	if !strings.Contains(warnings.text(), `level=WARN msg="the match will not be found on the LAN`) {
		t.Errorf("there was no warning: %s", warnings.text())
	}
}

func TestNativeSurvivorKeepsTheLANOpenForABrowserThatHosts(t *testing.T) {
	if !isolateLobby(t) {
		return
	}
	files := http.FileServer(http.Dir(lobbyFiles(t)))
	page := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !strings.Contains(r.URL.Path, ".") {
			r.URL.Path = "/"
		}
		files.ServeHTTP(w, r)
	})
	founder := nativeLobby(t, "", online.Options{Name: "Founder", Page: page})
	survivor := nativeLobby(t, founder.Code(), online.Options{Name: "Survivor", Page: page})
	survivor.SetAway(true) // so that the role goes to the browser, and stays there
	ada := startChromium(t)
	ada.enterLobby(founder.Invite() + "?name=Ada")
	ada.awaitRoute("Survivor", "direct")

	founder.Close()
	ada.awaitLobby("Ada hosts, and has the new address", func(v lobby.View) bool { return v.Host == "Ada" && v.Invite == survivor.Invite() })
	if code := awaitListed(t, "", "Ada"); code != survivor.Code() {
		t.Errorf("the LAN lists %s", code)
	}
	grace := ada.newTab()
	grace.enterLobby(survivor.Invite() + "?name=Grace")
	grace.awaitLobby("Grace is in Ada's match", func(v lobby.View) bool { return v.Host == "Ada" && v.Routes["Survivor"] == "direct" })
}
