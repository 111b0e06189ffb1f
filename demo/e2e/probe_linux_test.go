package e2e

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"net/http"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/peerfray/peerfray/demo/e2e/probe"
	"github.com/peerfray/peerfray/engine"
	"github.com/peerfray/peerfray/engine/online"
)

const probePage = `<body style="height: 100vh"><script src="wasm_exec.js"></script><script>
const go = new Go();
WebAssembly.instantiateStreaming(fetch("probe.wasm"), go.importObject).then((built) => go.run(built.instance));
</script>`

// prober is a native probe that hosts, and a browser with the probe's page.
type prober struct {
	*testing.T
	game   *probe.Game
	match  *engine.Match
	tab    *tab
	events []engine.Event
	hashes map[int][]byte // of the state, by index
}

// wasmPage builds a program for browsers, and serves a page that only runs it.
func wasmPage(t *testing.T, name, pkg string) http.Handler {
	root, _ := exec.Command("go", "env", "GOROOT").Output()
	files := map[string]string{
		"/probe.wasm":   built(t, name, pkg, []string{"GOOS=js", "GOARCH=wasm"}, "-trimpath"),
		"/wasm_exec.js": filepath.Join(strings.TrimSpace(string(root)), "lib/wasm/wasm_exec.js"),
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if file := files[r.URL.Path]; file != "" {
			http.ServeFile(w, r, file)
		} else {
			_, _ = w.Write([]byte(probePage))
		}
	})
}

func newProber(t *testing.T) *prober {
	identity, page := engine.NewIdentity(), wasmPage(t, "probe.wasm", "demo/e2e/probe/wasm")
	p := &prober{T: t, game: probe.New(identity.ID()), tab: startChromium(t), hashes: map[int][]byte{}}
	var err error
	p.match, err = online.Host(context.Background(), p.game.Game, online.Options{Identity: identity, Page: page})
	p.ok(err)
	t.Cleanup(p.match.Close)
	return p
}

func (p *prober) ok(err error) {
	p.Helper()
	if err != nil {
		p.Fatal(err)
	}
}

func (p *prober) until(what string, holds func() bool) {
	p.Helper()
	eventually(p.T, what, func() bool {
		for event := range p.match.Poll() {
			p.ok(p.game.Respond(p.match, event))
			p.events = append(p.events, event)
			if e, ok := event.(engine.Confirmed); !ok || e.Kind != "write" {
				hash := p.match.StateHash()
				p.hashes[int(p.match.Index())] = hash[:]
			}
		}
		return holds()
	})
}

func (p *prober) notes(kind string) (notes []probe.Note) {
	for _, event := range p.events {
		if e, ok := event.(engine.Received); ok && e.Value.(probe.Note).Kind == kind {
			notes = append(notes, e.Value.(probe.Note))
		}
	}
	return notes
}

func (p *prober) awaitTitle(want string) {
	p.Helper()
	p.until("the page says "+want, func() bool { return evaluate[string](p.tab, "document.title") == want })
}

// awaitAgreement waits for the browser to show a state that this peer had at the same index.
func (p *prober) awaitAgreement(kind string) {
	p.Helper()
	p.until("the browser shows an equal state", func() bool {
		return slices.ContainsFunc(p.notes(kind), func(n probe.Note) bool { return bytes.Equal(n.Body, p.hashes[n.Number]) })
	})
}

// join has the browser join from a click handler, and checks the greetings both ways.
func (p *prober) join() {
	p.Helper()
	p.events = nil
	p.tab.do(chromedp.Navigate(p.match.Invite()))
	p.awaitTitle("loaded")
	p.tab.do(chromedp.Click("body"))
	p.awaitTitle("greeted 100")
	p.until("the greetings arrive", func() bool { return len(p.notes("greeting")) == probe.Greetings })
	for i, note := range p.notes("greeting") {
		if note.Number != i {
			p.Fatalf("greeting %d came in place %d", note.Number, i)
		}
	}
	if slices.IndexFunc(p.events, is[engine.Received]) < slices.IndexFunc(p.events, is[engine.Joined]) {
		p.Fatal("a message came before its sender's join")
	}
	p.awaitAgreement("paper")
}

// leave has the browser send and leave from a click handler.
func (p *prober) leave() {
	p.Helper()
	p.tab.do(chromedp.Click("body"))
	p.awaitTitle("closed <nil>")
	p.until("the browser has left", func() bool { return len(p.match.Players()) == 1 && len(p.notes("farewell")) == 1 })
	if _, epoch := p.match.Host(); epoch != 1 {
		p.Fatal("there was an election")
	}
}

func is[E engine.Event](event engine.Event) bool { _, ok := event.(E); return ok }

func randomBytes(size int) []byte {
	data := make([]byte, size)
	rand.Read(data)
	return data
}

var boundaries = []int{16 << 10, 64 << 10, 256 << 10, 4 << 20}

func TestLargeMessagesCrossToABrowserAndBack(t *testing.T) {
	if !isolate(t, "chromium") {
		return
	}
	p := newProber(t)
	p.join()
	for _, boundary := range boundaries {
		// A note's own framing is 11 or 13 bytes, so this passes over the boundary either way.
		for size := boundary - 14; size <= boundary-10; size++ {
			p.events = nil
			shout := probe.Note{Kind: "shout", Body: randomBytes(size)}
			err := p.game.Note.Broadcast(p.match, shout)
			if tooLarge := size+13 > 4<<20; tooLarge != errors.Is(err, engine.ErrTooLarge) {
				t.Fatalf("%d bytes gave %v", size, err)
			} else if tooLarge {
				shout.Body = shout.Body[:10]
				err = p.game.Note.Broadcast(p.match, shout)
			}
			p.ok(err)
			p.until("the echo returns", func() bool { return len(p.notes("echo")) > 0 })
			if !bytes.Equal(p.notes("echo")[0].Body, shout.Body) {
				t.Fatalf("%d bytes came back altered", size)
			}
		}
	}
	p.leave()
}

func TestLargeSnapshotsReachABrowser(t *testing.T) {
	if !isolate(t, "chromium") {
		return
	}
	p := newProber(t)
	for _, boundary := range boundaries {
		for written := len(*p.game.Paper.Get(p.match)); written < boundary; {
			ink := randomBytes(min(boundary-written, 16000))
			_, err := p.game.Write.Submit(p.match, ink)
			p.ok(err)
			written += len(ink)
			p.until("the ink is confirmed", func() bool { return len(*p.game.Paper.Get(p.match)) == written })
		}
		p.join()
		p.leave()
	}
}

func TestBrowserThatDiffersIsRepairedByANativePeer(t *testing.T) {
	if !isolate(t, "chromium") {
		return
	}
	p := newProber(t)
	p.join()
	_, err := p.game.Spoil.Submit(p.match, p.match.Players()[1].ID)
	p.ok(err)
	p.awaitAgreement("reset")
	if slices.ContainsFunc(p.events, is[engine.Reset]) || slices.ContainsFunc(p.events, is[engine.Left]) {
		t.Error("the host was reset, or the browser had to leave")
	}
	p.leave()
}
