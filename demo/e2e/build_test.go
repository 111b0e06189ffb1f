//go:build unix

package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"slices"
	"sync"
	"testing"
)

// programsVariable passes the folder of built programs to a test that runs itself again.
const programsVariable = "PEERFRAY_E2E_PROGRAMS"

var (
	programs = os.Getenv(programsVariable)
	building sync.Mutex
)

func TestMain(m *testing.M) {
	if programs == "" {
		var err error
		if programs, err = os.MkdirTemp("", "peerfray-e2e-"); err != nil {
			fmt.Println(err)
			os.Exit(1)
		}
		defer os.RemoveAll(programs)
	}
	m.Run()
}

// built returns a program, building it the first time.
func built(t testing.TB, name, pkg string, env []string, flags ...string) string {
	t.Helper()
	building.Lock()
	defer building.Unlock()
	path := filepath.Join(programs, name)
	if _, err := os.Stat(path); err != nil {
		build := exec.Command("go", slices.Concat([]string{"build", "-o", path}, flags, []string{"github.com/peerfray/peerfray/" + pkg})...)
		build.Env = append(os.Environ(), env...)
		if output, err := build.CombinedOutput(); err != nil {
			t.Fatalf("building %s: %v\n%s", pkg, err, output)
		}
	}
	return path
}

// ownFlags has the programs built as the test was: with its tags and its race detector.
func ownFlags() (flags []string) {
	info, _ := debug.ReadBuildInfo()
	for _, setting := range info.Settings {
		if setting.Key == "-tags" || setting.Key == "-race" {
			flags = append(flags, setting.Key+"="+setting.Value)
		}
	}
	return flags
}

func peerfray(t testing.TB) string {
	return built(t, "peerfray", "demo/cmd/peerfray", nil, ownFlags()...)
}

// skip skips a test that this machine cannot run. CI must run them all.
func skip(t testing.TB, reason string) {
	t.Helper()
	if os.Getenv("PEERFRAY_NO_SKIP") != "" {
		t.Fatal("cannot run, and PEERFRAY_NO_SKIP is set: " + reason)
	}
	t.Skip(reason)
}
