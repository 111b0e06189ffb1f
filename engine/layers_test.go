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
	"msgs/bits", "msgs", "msgs/ship", "msgs/world",
	"transport", "transport/sim", "transport/signal", "transport/rtc",
	"host", "host/tracker",
	"engine/internal/mesh", "engine/internal/rules", "engine/internal/core",
	"engine", "engine/online", "engine/arena", "engine/chat", "engine/enginetest",
	"host/cmd/peerfray-tracker", "demo",
}

func layerOf(pkg string) int {
	if strings.HasPrefix(pkg, "demo/") {
		pkg = "demo"
	}
	return slices.Index(layers, pkg)
}

// forbidden returns why a package may not import another, or "".
func forbidden(pkg, imported string) string {
	own, inside := strings.CutPrefix(imported, module)
	pure := pkg == "host" || strings.HasPrefix(pkg, "engine/internal/")
	switch {
	case inside && layerOf(own) > layerOf(pkg):
		return "it is in a higher layer"
	case strings.HasPrefix(imported, "github.com/pion/") && pkg != "transport/rtc":
		return "only transport/rtc knows pion"
	case pure && slices.Contains([]string{"net", "net/http", "os", "crypto/rand", "syscall/js"}, imported):
		return "the core has no I/O and no randomness of its own"
	case (pkg == "engine/arena" || pkg == "engine/chat") && inside && own != "engine" && !strings.HasPrefix(own, "msgs"):
		return "it is built on the engine's public API alone"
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
