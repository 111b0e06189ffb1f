// Package web serves the demo's page, and builds the WebAssembly that it runs.
package web

import (
	"compress/gzip"
	"embed"
	"encoding/json"
	"io"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/peerfray/peerfray/msgs"
)

//go:embed page/*.html page/*.css page/*.js
var embedded embed.FS

// policy lets the page run its own files and reach any tracker, and nothing more.
const policy = "default-src 'self'; script-src 'self' 'wasm-unsafe-eval'; connect-src * ws: wss:; img-src data:"

// Handler serves the page at / and at every match code, with its files beside it.
func Handler(build *Build) http.Handler {
	page, _ := fs.Sub(embedded, "page") // the folder is embedded above
	routes := http.NewServeMux()
	index := func(w http.ResponseWriter, r *http.Request) { http.ServeFileFS(w, r, page, "index.html") }
	routes.HandleFunc("GET /{$}", index)
	routes.HandleFunc("GET /{name}", func(w http.ResponseWriter, r *http.Request) {
		if _, err := msgs.ParseCode(strings.TrimRight(r.PathValue("name"), ".,)")); err == nil {
			index(w, r)
		} else {
			http.ServeFileFS(w, r, page, r.PathValue("name"))
		}
	})
	routes.HandleFunc("GET /{name}/{$}", func(w http.ResponseWriter, r *http.Request) {
		target := *r.URL
		target.Path, target.RawPath = strings.TrimSuffix(target.Path, "/"), ""
		http.Redirect(w, r, target.RequestURI(), http.StatusFound)
	})
	routes.HandleFunc("GET /build", build.serveStatus)
	routes.HandleFunc("GET /"+wasmFile, build.serveFile)
	routes.HandleFunc("GET /"+loaderFile, build.serveFile)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Security-Policy", policy)
		w.Header().Set("X-Content-Type-Options", "nosniff")
		w.Header().Set("Cache-Control", "no-cache")
		routes.ServeHTTP(w, r)
	})
}

func (b *Build) serveStatus(w http.ResponseWriter, _ *http.Request) {
	b.Start()
	var status struct {
		Done  bool   `json:"done"`
		Error string `json:"error"`
	}
	select {
	case <-b.done:
		if status.Done = true; b.err != nil {
			status.Error = b.err.Error()
		}
	default:
	}
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(status) // the client has gone
}

// serveFile waits for the build. Its files are stored compressed, as browsers want them.
func (b *Build) serveFile(w http.ResponseWriter, r *http.Request) {
	folder, err := b.Wait(r.Context())
	if err != nil {
		http.Error(w, err.Error(), http.StatusServiceUnavailable)
		return
	}
	name := strings.TrimPrefix(r.URL.Path, "/")
	file, err := os.Open(filepath.Join(folder, name+".gz"))
	if err != nil {
		http.Error(w, "the cached build has been removed; restart the program", http.StatusServiceUnavailable)
		return
	}
	defer file.Close()
	w.Header().Set("Content-Type", contentTypes[name])
	w.Header().Set("Vary", "Accept-Encoding")
	if strings.Contains(r.Header.Get("Accept-Encoding"), "gzip") {
		w.Header().Set("Content-Encoding", "gzip")
		w.Header().Set("ETag", `"`+filepath.Base(folder)+`"`)
		http.ServeContent(w, r, "", time.Time{}, file)
	} else if plain, err := gzip.NewReader(file); err == nil {
		_, _ = io.Copy(w, plain) // the client has gone
	}
}

var contentTypes = map[string]string{wasmFile: "application/wasm", loaderFile: "text/javascript"}
