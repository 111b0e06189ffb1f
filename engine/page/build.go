//go:build !js

package page

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"strings"
	"time"
)

const (
	wasmFile   = "game.wasm"
	loaderFile = "wasm_exec.js"
	statusFile = "build.json"
	// keepBuilds is how long a build that nothing has asked for stays in the cache.
	keepBuilds = 7 * 24 * time.Hour
)

// builder finds or compiles a game's WebAssembly.
type builder struct {
	Options
	ctx    context.Context
	caller string // the folder of the source that asked for the page, as it was at compile time
	tags   string // that this program was built with
	cache  string // the folder of finished builds
}

// looseFiles is what Go calls a program that was named by its files, as in "go run main.go".
const looseFiles = "command-line-arguments"

func newBuilder(ctx context.Context, options Options, caller string, info *debug.BuildInfo) builder {
	cache, err := os.UserCacheDir()
	if err != nil {
		cache = os.TempDir()
	}
	b := builder{Options: options, ctx: ctx, caller: caller, cache: filepath.Join(cache, "peerfray")}
	if info == nil {
		return b
	}
	if b.Main == "" && info.Path == looseFiles {
		b.Main = "."
	}
	b.Main = cmp.Or(b.Main, info.Path)
	for _, setting := range info.Settings {
		if setting.Key == "-tags" {
			b.tags = setting.Value
		}
	}
	return b
}

func (b *builder) report(text string) {
	if b.Report != nil {
		b.Report(text)
	}
}

func (b *builder) findOrMake() (fs.FS, error) {
	if b.Built != nil {
		if _, err := readStatus(b.Built); err == nil {
			return b.Built, nil
		}
	}
	if _, err := exec.LookPath("go"); err != nil {
		return nil, errors.New("building the browser version needs Go on the PATH: install it from go.dev, or use a release of this program, which carries a build")
	}
	source, err := b.findSource()
	if err != nil {
		return nil, err
	}
	id, err := b.identify(source)
	if err != nil {
		return nil, err
	}
	folder := filepath.Join(b.cache, id)
	if os.Chtimes(folder, time.Now(), time.Now()) == nil {
		return os.DirFS(folder), nil
	}
	b.report("Building the browser version, which happens once and can take a minute.")
	began := time.Now()
	if err := b.compile(source, folder); err != nil {
		return nil, err
	}
	b.report(fmt.Sprintf("The browser version is ready (%.0f s).", time.Since(began).Seconds()))
	prune(b.cache)
	return os.DirFS(folder), nil
}

// findSource looks where the program was compiled from, then in the working folder, and then
// for the program's own version in the module cache.
func (b *builder) findSource() (string, error) {
	places := []func() string{func() string { return b.caller }, func() string { return "." }, b.cachedModule}
	if b.Main == "." {
		places = places[:1] // any other folder holds another program
	}
	var first error
	for _, place := range places {
		folder := place()
		if _, missing := os.Stat(folder); missing != nil || folder != "." && !filepath.IsAbs(folder) {
			continue
		}
		// With -e a package is found even if it does not compile, so the build can say why.
		absent, err := b.runGo(folder, nil, "list", "-e", "-find", "-buildvcs=false", "-f", "{{if not .Dir}}{{.Error}}{{end}}", b.Main)
		if err == nil && absent == "" {
			return folder, nil
		}
		first = cmp.Or(first, err, errors.New(absent))
	}
	return "", errors.Join(fmt.Errorf("the source of %s is not where this program was built, nor here: run it inside a clone, or use a release, which carries a build", b.Main), first)
}

// cachedModule fetches nothing: a program that has been installed must not need the network.
func (b *builder) cachedModule() string {
	info, ok := debug.ReadBuildInfo()
	if !ok {
		return ""
	}
	var module struct{ Dir string }
	text, _ := b.runGo(os.TempDir(), []string{"GOPROXY=off", "GONOPROXY=none", "GOSUMDB=off"}, "mod", "download", "-json", info.Main.Path+"@"+info.Main.Version)
	_ = json.Unmarshal([]byte(text), &module) // a failure leaves no folder
	return module.Dir
}

// sources lists what a build is made from: a version for each module that has one, and otherwise files.
const sources = `{{if .Standard}}{{else if and .Module .Module.Sum (not .Module.Replace)}}{{.Module.Sum}}{{else}}` +
	`{{range .GoFiles}}{{$.Dir}}/{{.}}{{"\n"}}{{end}}{{range .EmbedFiles}}{{$.Dir}}/{{.}}{{"\n"}}{{end}}{{end}}`

// identify hashes all that goes into the build.
func (b *builder) identify(source string) (string, error) {
	list, err := b.runGo(source, nil, "list", "-buildvcs=false", "-tags="+b.tags, "-deps", "-f", sources, b.Main)
	version, unknown := b.runGo(source, nil, "env", "GOVERSION")
	if err := errors.Join(err, unknown); err != nil {
		return "", err
	}
	sum := sha256.New()
	fmt.Fprintln(sum, version, b.Main, b.Small, b.tags)
	for line := range strings.Lines(list) {
		content := []byte(line)
		if path := strings.TrimSpace(line); filepath.IsAbs(path) {
			if content, err = os.ReadFile(path); err != nil {
				return "", err
			}
		}
		sum.Write(content)
	}
	return fmt.Sprintf("%x", sum.Sum(nil)[:12]), nil
}

// compile works in a scratch folder and renames it, so that programs which build at the
// same time, or die half way, leave nothing incomplete.
func (b *builder) compile(source, folder string) error {
	if err := os.MkdirAll(filepath.Dir(folder), 0o700); err != nil {
		return err
	}
	scratch, err := os.MkdirTemp(filepath.Dir(folder), "building-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	root, err := b.runGo(source, nil, "env", "GOROOT")
	if err != nil {
		return err
	}
	wasm := filepath.Join(scratch, wasmFile)
	if _, err := b.runGo(source, nil, "build", "-trimpath", "-buildvcs=false", "-tags="+b.tags, "-ldflags=-s -w", "-gcflags="+b.inlining(), "-o", wasm, b.Main); err != nil {
		return err
	}
	program, unread := os.ReadFile(wasm)
	loader, missing := os.ReadFile(filepath.Join(root, "lib", "wasm", loaderFile))
	program = joinData(program)
	text, err := json.Marshal(status{Done: true, ID: filepath.Base(folder), Size: int64(len(program))})
	if err := errors.Join(unread, missing, err, os.WriteFile(filepath.Join(scratch, statusFile), text, 0o600),
		compress(wasm, program), os.Remove(wasm), compress(filepath.Join(scratch, loaderFile), loader)); err != nil {
		return err
	}
	if err := os.Rename(scratch, folder); err != nil {
		if _, missing := os.Stat(folder); missing != nil {
			return err
		}
	}
	return nil
}

func (b *builder) inlining() string {
	if b.Small {
		return "all=-l"
	}
	return ""
}

// runGo runs the go command at low priority where it can, since a match is being played.
func (b *builder) runGo(folder string, env []string, args ...string) (string, error) {
	program, verb := "go", args[0]
	if nice, err := exec.LookPath("nice"); err == nil {
		program, args = nice, append([]string{program}, args...)
	}
	var complaints bytes.Buffer
	command := exec.CommandContext(b.ctx, program, args...)
	command.Dir, command.Env, command.Stderr = folder, append(append(os.Environ(), "GOOS=js", "GOARCH=wasm"), env...), &complaints
	output, err := command.Output()
	if err != nil {
		return "", fmt.Errorf("go %s failed, with GOOS=js: %w\n%s", verb, err, bytes.TrimSpace(complaints.Bytes()))
	}
	return strings.TrimSpace(string(output)), nil
}

// prune is best effort: what stays costs a few megabytes.
func prune(cache string) {
	entries, _ := os.ReadDir(cache)
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > keepBuilds {
			_ = os.RemoveAll(filepath.Join(cache, entry.Name()))
		}
	}
}
