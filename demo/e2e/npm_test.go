//go:build unix

package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// npmSource is the package's folder. Its development tools are installed there.
var npmSource, _ = filepath.Abs("../../engine/js")

// withoutGo runs a program in a folder, with only Node on the PATH.
func withoutGo(t testing.TB, folder, program string, args ...string) {
	t.Helper()
	command := exec.Command(program, args...)
	command.Dir, command.Env = folder, append(os.Environ(), "PATH="+filepath.Join(programs, "node"))
	if output, err := command.CombinedOutput(); err != nil {
		t.Fatalf("%s %v: %v\n%s", program, args, err, output)
	}
}

// npmProject returns a folder that was empty until the package's tarball was installed in it. It then
// got the example, as the tutorial says, and the package's tests.
func npmProject(t testing.TB) string {
	t.Helper()
	skipUnlessAll(t, "it is slow, and needs Node")
	node, err := exec.LookPath("node")
	if _, missing := os.Stat(filepath.Join(npmSource, "node_modules")); err != nil || missing != nil {
		skip(t, "it needs Node, and npm ci in engine/js")
	}
	building.Lock()
	defer building.Unlock()
	folder := filepath.Join(programs, "npm")
	if _, err := os.Stat(folder); err == nil {
		return folder
	}
	pack := exec.Command("npm", "pack", "--pack-destination", programs)
	pack.Dir = npmSource
	if output, err := pack.CombinedOutput(); err != nil {
		t.Fatalf("npm pack: %v\n%s", err, output)
	}
	tarballs, _ := filepath.Glob(filepath.Join(programs, "peerfray-*.tgz"))
	must(t, os.Mkdir(filepath.Join(programs, "node"), 0o755))
	must(t, os.Symlink(node, filepath.Join(programs, "node", "node")))
	must(t, os.Mkdir(folder, 0o755))
	must(t, os.WriteFile(filepath.Join(folder, "package.json"), []byte(`{"type": "module"}`), 0o600))
	withoutGo(t, folder, "npm", "install", "--offline", "--no-audit", tarballs[0])
	example := os.DirFS(filepath.Join(folder, "node_modules/peerfray/example"))
	must(t, os.CopyFS(folder, example))
	must(t, os.CopyFS(filepath.Join(folder, "example"), example)) // where the type tests expect it
	must(t, os.CopyFS(filepath.Join(folder, "test"), os.DirFS(filepath.Join(npmSource, "test"))))
	return folder
}

func npmTool(name string) string { return filepath.Join(npmSource, "node_modules/.bin", name) }

func TestNpmPackagePassesItsTestsWithoutGo(t *testing.T) {
	t.Parallel()
	folder := npmProject(t)
	withoutGo(t, folder, npmTool("tsc"), "--project", "test")
	tests, _ := filepath.Glob(filepath.Join(folder, "test/*.test.js"))
	withoutGo(t, folder, "node", append([]string{"--test", "game.test.js"}, tests...)...)
}
