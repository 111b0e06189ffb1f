//go:build unix

package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// goIn runs the go command in a folder, with no network.
func goIn(t *testing.T, folder string, env []string, args ...string) {
	t.Helper()
	command := exec.Command("go", args...)
	command.Dir, command.Env = folder, append(append(os.Environ(), "GOPROXY=off"), env...)
	if output, err := command.CombinedOutput(); err != nil {
		t.Fatalf("go %v: %v\n%s", args, err, output)
	}
}

// tutorialModule returns a module of its own that holds the tutorial's code. It takes this one's
// requirements, which is what go mod tidy would fetch.
func tutorialModule(t *testing.T) string {
	root, _ := filepath.Abs("../..")
	folder, files := t.TempDir(), map[string]string{}
	for _, name := range []string{"go.mod", "go.sum", "docs/tutorial.md"} {
		text, err := os.ReadFile(filepath.Join(root, name))
		must(t, err)
		files[filepath.Base(name)] = string(text)
	}
	for _, block := range regexp.MustCompile("(?s)Save this as `(\\S+)`.*?```go\n(.*?)```").FindAllStringSubmatch(files["tutorial.md"], -1) {
		files[block[1]] = block[2]
	}
	if lines := strings.Count(files["main.go"], "\n"); lines == 0 || lines > 70 || files["main_test.go"] == "" {
		t.Fatalf("the game has %d lines, or its test is missing", lines)
	}
	for name, text := range files {
		must(t, os.WriteFile(filepath.Join(folder, name), []byte(text), 0o600))
	}
	const module = "github.com/peerfray/peerfray"
	goIn(t, folder, nil, "mod", "edit", "-module", "example.com/chain", "-require", module+"@v0.0.0", "-replace", module+"="+root)
	return folder
}

func TestTutorialsTestPasses(t *testing.T) {
	t.Parallel()
	goIn(t, tutorialModule(t), nil, "test", ".")
}
