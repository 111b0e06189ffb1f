package web

import (
	"bytes"
	"compress/gzip"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"time"
)

const (
	module     = "github.com/peerfray/peerfray"
	wasmFile   = "peerfray.wasm"
	loaderFile = "wasm_exec.js"
	// keepBuilds is how long a build that nothing has asked for stays in the cache.
	keepBuilds = 7 * 24 * time.Hour
)

// Build is the browser's half of the demo. It is compiled from this program's own source
// when first needed, and kept in the user's cache folder.
type Build struct {
	ctx    context.Context
	report func(string)

	start  sync.Once
	done   chan struct{}
	folder string
	err    error
}

// NewBuild returns a build that has not started. It stops when ctx ends, and tells
// report what a person should know.
func NewBuild(ctx context.Context, report func(string)) *Build {
	return &Build{ctx: ctx, report: report, done: make(chan struct{})}
}

// Start starts the build, unless it has been started.
func (b *Build) Start() {
	b.start.Do(func() {
		go func() {
			defer close(b.done)
			if b.folder, b.err = b.findOrMake(); b.err != nil && b.ctx.Err() == nil {
				b.report("Browsers cannot join through this program: " + b.err.Error())
			}
		}()
	})
}

// Wait starts the build, and returns the folder that holds it.
func (b *Build) Wait(ctx context.Context) (string, error) {
	b.Start()
	select {
	case <-b.done:
		return b.folder, b.err
	case <-ctx.Done():
		return "", ctx.Err()
	}
}

func (b *Build) findOrMake() (string, error) {
	source, err := findSource()
	if err != nil {
		return "", err
	}
	key, err := hashSource(source)
	if err != nil {
		return "", err
	}
	cache, err := os.UserCacheDir()
	if err != nil {
		cache = os.TempDir()
	}
	cache = filepath.Join(cache, "peerfray")
	folder := filepath.Join(cache, key)
	if os.Chtimes(folder, time.Now(), time.Now()) == nil {
		return folder, nil
	}
	b.report("Building the browser version, which happens once and can take a minute. The match is already running.")
	began := time.Now()
	if err := b.compile(source, cache, folder); err != nil {
		return "", err
	}
	b.report(fmt.Sprintf("The browser version is ready (%.0f s).", time.Since(began).Seconds()))
	prune(cache)
	return folder, nil
}

// findSource looks where this file was compiled from, and then above the working folder.
func findSource() (string, error) {
	_, compiledFrom, _, _ := runtime.Caller(0)
	working, _ := filepath.Abs("go.mod")
	for _, path := range []string{compiledFrom, working} {
		for ; filepath.IsAbs(path) && path != filepath.Dir(path); path = filepath.Dir(path) {
			if text, _ := os.ReadFile(filepath.Join(path, "go.mod")); bytes.HasPrefix(text, []byte("module "+module)) {
				return path, nil
			}
		}
	}
	return "", errors.New("the source that it was built from is gone; run it inside a clone of " + module)
}

func hashSource(source string) (string, error) {
	sum := sha256.New()
	sum.Write([]byte(runtime.Version()))
	err := filepath.WalkDir(source, func(path string, entry fs.DirEntry, err error) error {
		switch name := filepath.Base(path); {
		case err != nil:
			return err
		case entry.IsDir() && strings.HasPrefix(name, ".") && path != source:
			return filepath.SkipDir
		case name != "go.mod" && (!strings.HasSuffix(name, ".go") || strings.HasSuffix(name, "_test.go")):
			return nil
		}
		text, err := os.ReadFile(path)
		sum.Write(text)
		return err
	})
	return fmt.Sprintf("%x", sum.Sum(nil)[:12]), err
}

// compile works in a scratch folder and renames it, so that programs which build at the
// same time, or die half way, leave nothing incomplete.
func (b *Build) compile(source, cache, folder string) error {
	if err := os.MkdirAll(cache, 0o700); err != nil {
		return err
	}
	scratch, err := os.MkdirTemp(cache, "building-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	root, err := b.runGo(source, "env", "GOROOT")
	if err != nil {
		return err
	}
	wasm := filepath.Join(scratch, wasmFile)
	if _, err := b.runGo(source, "build", "-trimpath", "-buildvcs=false", "-ldflags=-s -w", "-o", wasm, "./demo/cmd/wasm"); err != nil {
		return err
	}
	if err := errors.Join(compress(wasm, scratch), os.Remove(wasm), compress(filepath.Join(root, "lib", "wasm", loaderFile), scratch)); err != nil {
		return err
	}
	if err := os.Rename(scratch, folder); err != nil {
		if _, missing := os.Stat(folder); missing != nil {
			return err
		}
	}
	return nil
}

// runGo runs the go command at low priority where it can, since a match is being played.
func (b *Build) runGo(source string, args ...string) (string, error) {
	program, err := exec.LookPath("go")
	if err != nil {
		return "", errors.New("building the browser version needs Go on the PATH")
	}
	if nice, err := exec.LookPath("nice"); err == nil {
		program, args = nice, append([]string{program}, args...)
	}
	var complaints bytes.Buffer
	command := exec.CommandContext(b.ctx, program, args...)
	command.Dir, command.Env, command.Stderr = source, append(os.Environ(), "GOOS=js", "GOARCH=wasm"), &complaints
	output, err := command.Output()
	if err != nil {
		return "", fmt.Errorf("go failed: %w\n%s", err, &complaints)
	}
	return strings.TrimSpace(string(output)), nil
}

func compress(path, into string) error {
	plain, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	_, err = w.Write(plain)
	return errors.Join(err, w.Close(), os.WriteFile(filepath.Join(into, filepath.Base(path)+".gz"), packed.Bytes(), 0o600))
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
