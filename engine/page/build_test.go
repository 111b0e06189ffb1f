//go:build !js

package page

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"strings"
	"testing"
)

// builderOf returns the builder of a program that was compiled from these files.
func builderOf(t *testing.T, info debug.BuildInfo, files map[string]string) *builder {
	t.Helper()
	folder := t.TempDir()
	files["go.mod"] = "module example.com/game\ngo 1.24\n"
	for name, text := range files {
		if err := write(folder, map[string][]byte{name: []byte(text)}); err != nil {
			t.Fatal(err)
		}
	}
	b := newBuilder(t.Context(), Options{}, folder, &info)
	b.cache = t.TempDir()
	return &b
}

func TestFailedBuildGivesTheCompilersWords(t *testing.T) {
	t.Parallel()
	for want, files := range map[string]map[string]string{
		"main.go:2:15: undefined: native": {"main.go": "package main\nfunc main() { native() }", "native.go": "//go:build !js\npackage main\nfunc native() {}"},
		"imports example.com/game/sound: build constraints exclude all Go files": {
			"main.go": "package main\nimport _ \"example.com/game/sound\"\nfunc main() {}", "sound/sound.go": "//go:build !js\npackage sound",
		},
		"build constraints exclude all Go files in": {"main.go": "//go:build !js\npackage main\nfunc main() {}"},
	} {
		_, err := builderOf(t, debug.BuildInfo{Path: "example.com/game"}, files).findOrMake()
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "inside a clone") {
			t.Errorf("wanted %q, and got %v", want, err)
		}
	}
}

func TestProgramRunAsFilesIsBuiltWithItsTags(t *testing.T) {
	t.Parallel()
	b := builderOf(t, debug.BuildInfo{Path: looseFiles, Settings: []debug.BuildSetting{{Key: "-tags", Value: "netgo,deluxe"}}}, map[string]string{
		"main.go":   "package main\nfunc main() { println(edition) }",
		"deluxe.go": "//go:build deluxe\npackage main\nconst edition = `the deluxe edition`",
		"plain.go":  "//go:build !deluxe\npackage main\nconst edition = `the plain edition`",
	})
	built, err := b.findOrMake()
	if err != nil {
		t.Fatal(err)
	}
	if program, err := decompress(built, wasmFile); !bytes.Contains(program, []byte("the deluxe edition")) {
		t.Errorf("the tag was dropped: %v", err)
	}
}

func TestProgramRunAsFilesDoesNotBuildWhateverIsInTheWorkingFolder(t *testing.T) {
	b := builderOf(t, debug.BuildInfo{Path: looseFiles}, map[string]string{"main.go": "package main\nfunc main() {}"})
	t.Chdir(b.caller)
	b.caller = filepath.Join(b.caller, "moved")
	if source, err := b.findSource(); err == nil {
		t.Errorf("it found %q", source)
	}
}

func TestBrowserLinksNoCompressorOrServer(t *testing.T) {
	t.Parallel()
	list := exec.Command("go", "list", "-deps", ".")
	list.Env = append(os.Environ(), "GOOS=js", "GOARCH=wasm")
	output, err := list.Output()
	if err != nil || !bytes.Contains(output, []byte("engine/online\n")) {
		t.Fatal(err)
	}
	for _, unwanted := range []string{"brotli", "net/http", "os/exec", "nostr"} {
		if bytes.Contains(output, []byte(unwanted)) {
			t.Errorf("it links %s", unwanted)
		}
	}
}
