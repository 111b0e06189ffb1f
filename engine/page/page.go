//go:build !js

package page

import (
	"cmp"
	"compress/gzip"
	"context"
	"embed"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"net/http"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"strings"
	"sync"
	"time"

	"github.com/peerfray/peerfray/msgs"
)

//go:embed assets
var embedded embed.FS

// Page is an [http.Handler] for a game's page, which it serves at / and at every match's code.
type Page struct {
	layers []fs.FS // the first that has a file serves it
	routes http.ServeMux

	builder builder
	start   sync.Once
	done    chan struct{}
	built   fs.FS // set with err, before done is closed
	err     error
}

// New returns a page whose build has not started. A build stops when ctx ends.
func New(ctx context.Context, options Options) *Page {
	assets, _ := fs.Sub(embedded, "assets") // the folder is embedded above
	_, caller, _, _ := runtime.Caller(1)
	info, _ := debug.ReadBuildInfo()
	p := &Page{layers: []fs.FS{assets}, done: make(chan struct{}), builder: newBuilder(ctx, options, filepath.Dir(caller), info)}
	if options.Files != nil {
		p.layers = []fs.FS{options.Files, assets}
	}
	p.routes.HandleFunc("GET /", p.serveFile)
	p.routes.HandleFunc("GET /"+statusFile, p.serveStatus)
	p.routes.HandleFunc("GET /"+wasmFile, p.serveBuilt)
	p.routes.HandleFunc("GET /"+loaderFile, p.serveBuilt)
	return p
}

// Start starts the build without waiting for a browser to ask, unless it has been started.
func (p *Page) Start() {
	p.start.Do(func() {
		go func() {
			defer close(p.done)
			if p.built, p.err = p.builder.findOrMake(); p.err != nil && p.builder.ctx.Err() == nil {
				p.builder.report("Browsers cannot join through this program: " + p.err.Error())
			}
		}()
	})
}

func (p *Page) wait(ctx context.Context) (fs.FS, error) {
	p.Start()
	select {
	case <-p.done:
		return p.built, p.err
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func (p *Page) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Content-Security-Policy", cmp.Or(p.builder.Policy, DefaultPolicy))
	w.Header().Set("X-Content-Type-Options", "nosniff")
	w.Header().Set("Cache-Control", "no-cache") // players with different builds cannot play together
	p.routes.ServeHTTP(w, r)
}

func (p *Page) serveFile(w http.ResponseWriter, r *http.Request) {
	name, inFolder := strings.CutSuffix(strings.TrimPrefix(r.URL.Path, "/"), "/")
	if code, err := msgs.ParseCode(strings.TrimRight(name, ".,)")); err == nil && inFolder {
		// The page finds its files beside it.
		http.Redirect(w, r, strings.TrimSuffix("/"+string(code)+"?"+r.URL.RawQuery, "?"), http.StatusFound)
		return
	} else if err == nil || name == "" {
		name = "index.html"
	}
	for _, layer := range p.layers {
		if info, err := fs.Stat(layer, name); err == nil && !info.IsDir() {
			http.ServeFileFS(w, r, layer, name)
			return
		}
	}
	http.NotFound(w, r)
}

// status is what peerfray.js is told of the build.
type status struct {
	Done  bool   `json:"done"`
	Error string `json:"error"`
	// ID changes with the build, and Size is that of its WebAssembly, uncompressed.
	ID   string `json:"id"`
	Size int64  `json:"size"`
	// Exported says that the page is on static hosting, and Tracker is then where it finds matches.
	Exported bool   `json:"exported"`
	Tracker  string `json:"tracker"`
}

func readStatus(built fs.FS) (s status, err error) {
	text, err := fs.ReadFile(built, statusFile)
	return s, errors.Join(err, json.Unmarshal(text, &s))
}

func (p *Page) serveStatus(w http.ResponseWriter, _ *http.Request) {
	p.Start()
	var s status
	select {
	case <-p.done:
		err := p.err
		if err == nil {
			s, err = readStatus(p.built)
		}
		if err != nil {
			s = status{Done: true, Error: err.Error()}
		}
	default:
	}
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(s) // the client has gone
}

// serveBuilt waits for the build. Its files are stored compressed, as browsers want them.
func (p *Page) serveBuilt(w http.ResponseWriter, r *http.Request) {
	built, err := p.wait(r.Context())
	if err != nil {
		http.Error(w, err.Error(), http.StatusServiceUnavailable)
		return
	}
	name := strings.TrimPrefix(r.URL.Path, "/")
	s, unknown := readStatus(built)
	file, coding, err := openFor(r, built, name)
	if err != nil || unknown != nil {
		http.Error(w, "the cached build has been removed; restart the program", http.StatusServiceUnavailable)
		return
	}
	defer file.Close()
	w.Header().Set("Content-Type", contentTypes[name])
	w.Header().Set("Vary", "Accept-Encoding")
	if r.URL.RawQuery == s.ID {
		w.Header().Set("Cache-Control", "public, max-age=31536000, immutable")
	}
	if coding == "" {
		if plain, err := gzip.NewReader(file); err == nil {
			_, _ = io.Copy(w, plain) // the client has gone
		}
		return
	}
	w.Header().Set("Content-Encoding", coding)
	w.Header().Set("ETag", `"`+s.ID+"-"+coding+`"`)
	if seeker, ok := file.(io.ReadSeeker); ok {
		http.ServeContent(w, r, "", time.Time{}, seeker)
	} else {
		_, _ = io.Copy(w, file) // the client has gone
	}
}

var contentTypes = map[string]string{wasmFile: "application/wasm", loaderFile: "text/javascript"}
