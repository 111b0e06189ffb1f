//go:build unix

package e2e

import (
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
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
	// Most of a test is waiting, so more run at once than there are cores. A flag overrides this.
	_ = flag.Set("test.parallel", fmt.Sprint(runtime.GOMAXPROCS(0)+1))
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

// exported returns a folder with the demo's page. Making it also fills the cache that doors serve from.
func exported(t testing.TB) string {
	program, folder := peerfray(t), filepath.Join(programs, "site")
	building.Lock()
	defer building.Unlock()
	if _, err := os.Stat(folder); err != nil {
		if output, err := exec.Command(program, "export", folder).CombinedOutput(); err != nil {
			t.Fatalf("export: %v\n%s", err, output)
		}
	}
	return folder
}

// runsAll reports whether the slow tests are wanted too, and none may be skipped.
func runsAll() bool { return os.Getenv("PEERFRAY_ALL") != "" }

func skipUnlessAll(t testing.TB, why string) {
	t.Helper()
	if !runsAll() {
		t.Skip(why + "; set PEERFRAY_ALL=1 to run it")
	}
}

// skip skips a test that this machine cannot run. CI must run them all.
func skip(t testing.TB, reason string) {
	t.Helper()
	if runsAll() {
		t.Fatal("cannot run, and PEERFRAY_ALL is set: " + reason)
	}
	t.Skip(reason)
}
