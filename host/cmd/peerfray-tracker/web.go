package main

import (
	"fmt"
	"io/fs"
	"mime"
	"net/http"
	"os"
	"path"
	"strconv"
	"strings"

	"github.com/peerfray/peerfray/msgs"
)

const indexFile = "index.html"

// site serves a game's files, and its page at every match's code. It lists no folder and serves
// no dot file.
type site struct{ files fs.FS }

func newSite(folder string) (*site, error) {
	s := &site{os.DirFS(folder)}
	if !s.has(indexFile) {
		return nil, fmt.Errorf("--web: there is no %s in %s", indexFile, folder)
	}
	return s, nil
}

func (s *site) has(name string) bool {
	info, err := fs.Stat(s.files, name)
	return err == nil && info.Mode().IsRegular() && !strings.Contains("/"+name, "/.")
}

func (s *site) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("X-Content-Type-Options", "nosniff")
	w.Header().Set("Cache-Control", "no-cache") // players with different builds cannot play together
	name, inFolder := strings.CutSuffix(strings.TrimPrefix(r.URL.Path, "/"), "/")
	code, notCode := msgs.ParseCode(strings.TrimRight(name, ".,)"))
	switch index := path.Join(name, indexFile); {
	case r.Method != http.MethodGet && r.Method != http.MethodHead:
		http.Error(w, "only GET and HEAD are served", http.StatusMethodNotAllowed)
	case s.has(name) && !inFolder:
		s.serveSmallest(w, r, name)
	case s.has(index) && (inFolder || name == ""):
		http.ServeFileFS(w, r, s.files, index)
	case notCode == nil && inFolder:
		// The page finds its files beside it. The target is relative, as a proxy may have cut a prefix.
		w.Header().Set("Location", strings.TrimSuffix("../"+string(code)+"?"+r.URL.RawQuery, "?"))
		w.WriteHeader(http.StatusFound)
	case notCode == nil:
		http.ServeFileFS(w, r, s.files, indexFile)
	default:
		http.NotFound(w, r)
	}
}

// serveSmallest sends NAME.br or NAME.gz in a file's place, if it is there and the client takes it.
func (s *site) serveSmallest(w http.ResponseWriter, r *http.Request, name string) {
	w.Header().Set("Vary", "Accept-Encoding")
	kind := mime.TypeByExtension(path.Ext(name))
	for _, coding := range []struct{ name, suffix string }{{"br", ".br"}, {"gzip", ".gz"}} {
		if kind != "" && accepts(r, coding.name) && s.has(name+coding.suffix) {
			w.Header().Set("Content-Type", kind)
			w.Header().Set("Content-Encoding", coding.name)
			name += coding.suffix
			break
		}
	}
	http.ServeFileFS(w, r, s.files, name)
}

func accepts(r *http.Request, coding string) bool {
	for offer := range strings.SplitSeq(r.Header.Get("Accept-Encoding"), ",") {
		if name, parameters, _ := mime.ParseMediaType(offer); name == coding {
			weight, unstated := strconv.ParseFloat(parameters["q"], 64)
			return unstated != nil || weight > 0
		}
	}
	return false
}
