package e2e

import (
	"context"
	"encoding/json"
	"syscall"
	"testing"
	"time"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"
)

// firefox is a headless Firefox's one tab, driven by WebDriver BiDi.
type firefox struct {
	t       *testing.T
	socket  *websocket.Conn
	context string
}

type object = map[string]any

// startFirefox returns its tab. Call it only inside a namespace.
func startFirefox(t *testing.T) *firefox {
	process := run(t, "env", "HOME="+t.TempDir(), "firefox-esr", "--headless", "--no-remote", "--profile", t.TempDir(), "--remote-debugging-port", "0")
	socket, _, err := websocket.Dial(context.Background(), process.awaitText(`BiDi listening on (\S+)`)+"/session", nil) //nolint:bodyclose // the library does
	must(t, err)
	socket.SetReadLimit(-1)
	t.Cleanup(func() { socket.CloseNow() })
	f := &firefox{t: t, socket: socket}
	f.call("session.new", object{"capabilities": object{}})
	f.context = f.call("browsingContext.create", object{"type": "window"}).Context
	return f
}

type bidiResult struct {
	Context string
	Data    []byte
	Result  struct{ Value string }
}

func (f *firefox) call(method string, params object) bidiResult {
	f.t.Helper()
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	var answer struct {
		Type, Message string
		Result        bidiResult
	}
	must(f.t, wsjson.Write(ctx, f.socket, object{"id": 1, "method": method, "params": params}))
	if must(f.t, wsjson.Read(ctx, f.socket, &answer)); answer.Type != "success" {
		f.t.Fatalf("%s: %+v", method, answer)
	}
	return answer.Result
}

// evaluate takes an expression that gives a string.
func (f *firefox) evaluate(expression string) string {
	f.t.Helper()
	return f.call("script.evaluate", object{"expression": expression, "awaitPromise": true, "target": object{"context": f.context}}).Result.Value
}

func (f *firefox) await(what string, matches func(view) bool) (v view) {
	f.t.Helper()
	const script = `import("./main.js").then((page) => JSON.stringify(page.scene?.match ?? {}))`
	eventually(f.t, what, func() bool {
		time.Sleep(100 * time.Millisecond) // asking more often would slow the page
		text := f.evaluate(script)
		v = view{}
		return json.Unmarshal([]byte(text), &v) == nil && matches(v)
	})
	return v
}

func TestFirefoxPlaysWithChromiumAndANativePeer(t *testing.T) {
	if !isolate(t, "chromium", "firefox-esr") {
		return
	}
	native := lanPeer(t, "host", "--name", "Native", "--autopilot")
	fox := startFirefox(t)
	fox.call("browsingContext.navigate", object{"context": fox.context, "url": native.ready().Invite + "?name=Fox&autopilot=1", "wait": "complete"})
	id := fox.await("Firefox has a seat", func(v view) bool { return v.player("Fox").Self }).player("Fox").ID
	native.nextStats(func(e event) bool { return e.of(id).Route == "direct" && e.of(id).Updates > 0 })
	chromium := startChromium(t)
	chromium.play(native.ready().Invite, "Chrome", "&autopilot=1")
	from := fox.await("the browsers link directly", func(v view) bool { return v.player("Chrome").Route == "direct" && v.ship("Chrome").Hull > 0 })
	savePicture(t, "firefox", func() []byte {
		return fox.call("browsingContext.captureScreenshot", object{"context": fox.context}).Data
	})

	native.signal(syscall.SIGKILL)
	after := fox.await("a browser hosts", func(v view) bool { return v.Epoch > from.Epoch && !v.player("Native").Host })
	fox.await("Chromium's ship moves, and entries are confirmed", func(v view) bool { return v.ship("Chrome") != after.ship("Chrome") && v.Index > after.Index })
	chromium.awaitMoving("Fox")
}
