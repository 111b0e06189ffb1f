//go:build !js

package page

import (
	"context"
	"encoding/json"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/peerfray/peerfray/transport/signal"
)

// Export writes the page and its WebAssembly into a folder, as files for any web server. The page
// then lists and founds matches at a tracker: the one given, or else the server that it came from.
// Other files in the folder are left alone.
//
// The WebAssembly is written plain, with gzip and with Brotli. The page downloads the smallest that
// its browser can read, so the server need not compress anything.
func (p *Page) Export(ctx context.Context, folder, tracker string) (err error) {
	if tracker != "" {
		if tracker, err = signal.ParseTracker(tracker); err != nil {
			return err
		}
	}
	built, err := p.wait(ctx)
	if err != nil {
		return err
	}
	s, err := readStatus(built)
	if err != nil {
		return err
	}
	s.Exported, s.Tracker = true, tracker
	files := map[string][]byte{}
	for _, name := range []string{wasmFile, loaderFile} {
		if files[name], err = decompress(built, name); err != nil {
			return err
		}
	}
	for _, layer := range slices.Backward(append(slices.Clone(p.layers), built)) {
		if err := gather(layer, files); err != nil {
			return err
		}
	}
	// A build that an earlier version packed has no Brotli, and one left in the folder would be another game.
	for _, name := range []string{wasmFile, loaderFile} {
		if files[name+".br"] == nil {
			files[name+".br"] = withBrotli(files[name])
		}
	}
	files[statusFile], _ = json.Marshal(s) // a struct of strings and numbers always encodes
	return write(folder, files)
}

// Export is [Page.Export] for a main function that is compiled for browsers too. There [New]
// returns nil, which has no methods, and Export returns an error.
func Export(ctx context.Context, site *Page, folder, tracker string) error {
	return site.Export(ctx, folder, tracker)
}

// Pack writes the build into a folder, for a program to embed and give as [Options.Built].
func (p *Page) Pack(ctx context.Context, folder string) error {
	built, err := p.wait(ctx)
	if err != nil {
		return err
	}
	files := map[string][]byte{}
	if err := gather(built, files); err != nil {
		return err
	}
	return write(folder, files)
}

func gather(from fs.FS, files map[string][]byte) error {
	return fs.WalkDir(from, ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			files[name], err = fs.ReadFile(from, name)
		}
		return err
	})
}

func write(folder string, files map[string][]byte) error {
	for name, content := range files {
		path := filepath.Join(folder, filepath.FromSlash(name))
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			return err
		}
		if err := os.WriteFile(path, content, 0o644); err != nil {
			return err
		}
	}
	return nil
}
