package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// coopHeader is what the guide to co-op games leaves out.
const coopHeader = `package raid

import (
	"cmp"
	"errors"
	"math"
	"slices"
	"testing"
	"time"

	"github.com/peerfray/peerfray/engine"
	"github.com/peerfray/peerfray/engine/enginetest"
	"github.com/peerfray/peerfray/engine/motion"
	"github.com/peerfray/peerfray/msgs/space"
)
`

// goOnGuide runs the go command on a file made of a guide's Go blocks, with this module's requirements.
func goOnGuide(t *testing.T, guide, header, file string, args ...string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join("..", "..", "docs", guide))
	if err != nil {
		t.Fatal(err)
	}
	source, file := []byte(header), filepath.Join(t.TempDir(), file)
	for _, block := range regexp.MustCompile("(?s)```go\r?\n(.*?)```").FindAllSubmatch(text, -1) {
		source = append(source, block[1]...)
	}
	if err := os.WriteFile(file, source, 0o600); err != nil {
		t.Fatal(err)
	}
	output, err := exec.Command("go", append(args, file)...).CombinedOutput()
	if err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	return string(output)
}

func TestTheCoopGuidePassesItsOwnTest(t *testing.T) {
	if output := goOnGuide(t, "coop.md", coopHeader, "raid_test.go", "test", "-v"); !strings.Contains(output, "--- PASS") {
		t.Errorf("no test ran:\n%s", output)
	}
}

func TestTheEbitengineGuideCompiles(t *testing.T) {
	goOnGuide(t, "ebitengine.md", "", "main.go", "build", "-o", os.DevNull)
}
