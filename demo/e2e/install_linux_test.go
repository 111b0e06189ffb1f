//go:build release

package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// These tests compile everything afresh several times, which is too slow for every change.
//
//	PEERFRAY_ALL=1 go test ./demo/e2e -tags release -run 'Install|Release'

// cloneHere returns a git repository that holds this tree as it is now.
func cloneHere(t *testing.T) string {
	clone := filepath.Join(t.TempDir(), "peerfray")
	must(t, os.Mkdir(clone, 0o700))
	for _, command := range [][]string{
		{"cp", "-r", "../../go.mod", "../../go.sum", "../../README.md", "../../LICENSE", "../../docs", "../../demo", "../../engine", "../../host", "../../msgs", "../../transport", clone},
		{"git", "-C", clone, "init", "-q", "-b", "main"}, {"git", "-C", clone, "add", "."},
		{"git", "-C", clone, "-c", "user.name=test", "-c", "user.email=test@example.com", "commit", "-qm", "All"},
	} {
		if output, err := exec.Command(command[0], command[1:]...).CombinedOutput(); err != nil {
			t.Fatalf("%v: %v\n%s", command, err, output)
		}
	}
	return clone
}

func goEnv(t *testing.T, name string) string {
	value, err := exec.Command("go", "env", name).Output()
	must(t, err)
	return strings.TrimSpace(string(value))
}

// playInstalled runs both commands from an empty folder with an empty cache, and has a browser join.
func playInstalled(t *testing.T, bin string, env ...string) {
	t.Helper()
	start := func(program string, args ...string) *process {
		prefix := append([]string{"-C", t.TempDir(), "GOCACHE=" + goEnv(t, "GOCACHE"), "XDG_CACHE_HOME=" + t.TempDir()}, env...)
		return run(t, "env", append(append(prefix, filepath.Join(bin, program)), args...)...)
	}
	for _, program := range []string{"peerfray", "peerfray-tracker"} {
		start(program, "--version").awaitText(`peerfray\S* \S+`)
	}
	tracker := start("peerfray-tracker", "--listen", lanAddress+":0").awaitText(`url=(\S+)`)
	invite, _, _ := strings.Cut(start("peerfray", "host", "--bots", "1", "--tracker", tracker).awaitText(`http://\S+`), "?")
	awaitBuild(t, invite)
	b := startChromium(t)
	b.play(invite, "Ada", "")
	b.awaitMoving("Bot 1")
}

func TestInstallFromAClone(t *testing.T) {
	if !isolate(t, "chromium", "git") {
		return
	}
	clone, bin := cloneHere(t), t.TempDir()
	goIn(t, clone, []string{"GOBIN=" + bin}, "install", "./demo/cmd/peerfray", "./host/cmd/peerfray-tracker")
	playInstalled(t, bin)

	must(t, os.RemoveAll(clone))
	for advice, env := range map[string]string{"run it inside a clone": "PATH=" + os.Getenv("PATH"), "needs Go on the PATH": "PATH=/nowhere"} {
		p := run(t, "env", "-C", t.TempDir(), env, filepath.Join(bin, "peerfray"), "export", "site")
		if p.exitCode() != 1 || !strings.Contains(p.text(), advice) {
			t.Errorf("with no source, or no Go: %s", p.text())
		}
	}
}

// The dependencies come from this machine's module cache, into an empty one. With -trimpath the
// program has only its version to find its source by, and the build cache still serves.
func TestInstallFromAGitURLWhoseCloneIsThenDeleted(t *testing.T) {
	if !isolate(t, "chromium", "git") {
		return
	}
	const module = "github.com/peerfray/peerfray"
	clone, bin := cloneHere(t), t.TempDir()
	env := []string{"GOMODCACHE=" + t.TempDir(), "GOFLAGS=-modcacherw", "GONOSUMDB=*", "GOSUMDB=off"}
	goIn(t, bin, append([]string{
		"GOBIN=" + bin, "CGO_ENABLED=0", "GOPRIVATE=" + module, "GOPROXY=file://" + goEnv(t, "GOMODCACHE") + "/cache/download",
		"GIT_CONFIG_COUNT=1", "GIT_CONFIG_KEY_0=url.file://" + clone + ".insteadOf", "GIT_CONFIG_VALUE_0=https://" + module,
	}, env...), "install", "-trimpath", module+"/demo/cmd/peerfray@main", module+"/host/cmd/peerfray-tracker@main")
	must(t, os.RemoveAll(clone))
	playInstalled(t, bin, env...)
}

func TestReleaseArchivePlaysWithoutGo(t *testing.T) {
	if !isolate(t, "chromium", "tar") {
		return
	}
	folder, processor := t.TempDir(), goEnv(t, "GOARCH")
	goIn(t, "../..", nil, "run", "./demo/cmd/release", folder, "--targets", "linux/"+processor)
	name := "peerfray-linux-" + processor
	if p := run(t, "tar", "-C", folder, "-xzf", filepath.Join(folder, name+".tar.gz")); p.exitCode() != 0 {
		t.Fatal(p.text())
	}
	playInstalled(t, filepath.Join(folder, name), "PATH=/nowhere")
}
