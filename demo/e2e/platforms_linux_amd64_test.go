package e2e

import (
	"flag"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

var everyPlatform = flag.Bool("platforms", false, "play a million frames of hockey on four platforms, which needs qemu-aarch64 and node")

type platform struct {
	name        string
	env, runner []string
}

// Each platform compiles Go's library again. So v3, which fuses floats as arm64 does, runs only with -platforms.
func TestHockeyGivesOneHashEverywhere(t *testing.T) {
	if !runsAll() && !*everyPlatform {
		t.Skip("it is slow, and needs node and qemu-aarch64; set PEERFRAY_ALL=1 to run it")
	}
	t.Parallel()
	root, err := exec.Command("go", "env", "GOROOT").Output()
	must(t, err)
	frames, platforms := 50_000, []platform{
		{"amd64", []string{"GOAMD64=v1"}, nil},
		{"arm64", []string{"GOARCH=arm64"}, []string{"qemu-aarch64"}},
		// It is built as pages are, to share their cache.
		{"wasm", []string{"GOOS=js", "GOARCH=wasm", "GOFLAGS=-trimpath"}, []string{"node", filepath.Join(strings.TrimSpace(string(root)), "lib/wasm/wasm_exec_node.js")}},
	}
	if *everyPlatform {
		frames = 1_000_000
		platforms = append(platforms, platform{"v3", []string{"GOAMD64=v3"}, nil})
	}
	var hashes []string
	for _, p := range platforms {
		command := slices.Concat(p.runner, []string{built(t, "hockeyhash-"+p.name, "demo/e2e/hockeyhash", p.env), "-frames", fmt.Sprint(frames)})
		hash := run(t, command[0], command[1:]...).awaitText(`hash (\w{16})`)
		t.Logf("%s gives %s after %d frames", p.name, hash, frames)
		hashes = append(hashes, hash)
	}
	if len(slices.Compact(hashes)) > 1 {
		t.Error("they differ")
	}
}
