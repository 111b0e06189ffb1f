package engine_test

import (
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
)

const module = "github.com/peerfray/peerfray/"

// layers lists the packages from the bottom up. Each imports only those before it.
var layers = []string{
	"msgs/bits", "msgs/internal/plan", "msgs", "msgs/space", "msgs/ship", "msgs/world",
	"transport", "transport/internal/browser", "transport/sim", "transport/signal", "transport/lan", "transport/rtc",
	"host/internal/clock", "host/internal/entrylog", "host/internal/heal", "host/internal/quorum",
	"host", "host/tracker/store", "host/tracker/natsstore", "host/tracker/relay", "host/tracker",
	"engine/motion", "engine/internal/budget", "engine/internal/lane", "engine/internal/delta", "engine/internal/mesh", "engine/internal/entity", "engine/internal/rules", "engine/internal/stored", "engine/internal/core",
	"engine", "engine/online", "engine/online/nostr", "engine/page", "engine/arena", "engine/chat", "engine/fixed", "engine/rollback",
	"engine/replay", "engine/enginetest", "engine/js",
	"host/cmd/peerfray-tracker", "demo",
}

var pionUsers = []string{"transport/rtc", "transport/lan", "host/tracker/relay", "demo/cmd/peerfray", "demo/bench"}

// layerOf returns -1 for a package with no layer. A package's own internals, such as
// engine/page/internal/*, share its layer.
func layerOf(pkg string) int {
	if strings.HasPrefix(pkg, "demo/") {
		pkg = "demo"
	}
	if parent, _, internal := strings.Cut(pkg, "/internal/"); internal && strings.Contains(parent, "/") {
		pkg = parent
	}
	return slices.Index(layers, pkg)
}

// forbidden returns why a package may not import another, or "".
func forbidden(pkg, imported string) string {
	own, inside := strings.CutPrefix(imported, module)
	pure := pkg == "host" || strings.HasPrefix(pkg, "host/internal/") || strings.HasPrefix(pkg, "engine/internal/")
	switch {
	case inside && layerOf(own) > layerOf(pkg):
		return "it is in a higher layer"
	case strings.HasPrefix(imported, "github.com/pion/webrtc") && pkg != "transport/rtc" && pkg != "demo/bench":
		return "only transport/rtc knows pion/webrtc, but for the benchmark's baseline"
	case strings.HasPrefix(imported, "github.com/pion/") && !slices.Contains(pionUsers, pkg):
		return "it has no business with WebRTC, mDNS or TURN"
	case pure && slices.Contains([]string{"net", "net/http", "os", "crypto/rand", "syscall/js"}, imported):
		return "the core has no I/O and no randomness of its own"
	case (pkg == "engine/arena" || pkg == "engine/chat") && inside && own != "engine" && own != "engine/motion" && !strings.HasPrefix(own, "msgs"):
		return "it is built on the engine's public API alone"
	case strings.HasPrefix(pkg, "demo/builder") && inside && (own == "engine/arena" || strings.Contains(own, "internal") && !strings.HasPrefix(own, "demo/builder")):
		return "the builder shows that the engine is not the arena's"
	}
	return ""
}

func TestImportsFollowTheLayers(t *testing.T) {
	for _, platform := range [][]string{nil, {"GOOS=js", "GOARCH=wasm"}} {
		list := exec.Command("go", "list", "-f", `{{.ImportPath}} {{join .Imports " "}}`, module+"...")
		list.Env = append(os.Environ(), platform...)
		output, err := list.Output()
		if err != nil || len(output) == 0 {
			t.Fatal(err)
		}
		for line := range strings.Lines(string(output)) {
			names := strings.Fields(line)
			pkg := strings.TrimPrefix(names[0], module)
			if layerOf(pkg) < 0 {
				t.Errorf("%s has no layer", pkg)
			}
			for _, imported := range names[1:] {
				if reason := forbidden(pkg, imported); reason != "" {
					t.Errorf("%s imports %s, but %s", pkg, imported, reason)
				}
			}
		}
	}
}

func TestGamesLinkNoServerAndBrowsersNothingNative(t *testing.T) {
	servers := []string{"github.com/nats-io/", "github.com/prometheus/", module + "host/tracker/relay"}
	for platform, unwanted := range map[string][]string{
		"GOOS=linux GOARCH=amd64": servers,
		"GOOS=js GOARCH=wasm":     append(servers, module+"host/tracker", module+"transport/lan", "github.com/huin/goupnp", "net/http"),
	} {
		list := exec.Command("go", "list", "-deps", module+"engine/online")
		list.Env = append(os.Environ(), strings.Fields(platform)...)
		output, err := list.Output()
		if err != nil || !strings.Contains(string(output), module+"transport/rtc") {
			t.Fatal(err)
		}
		for _, prefix := range unwanted {
			if strings.Contains(string(output), prefix) {
				t.Errorf("with %s, a game links %s", platform, prefix)
			}
		}
	}
}
