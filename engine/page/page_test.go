//go:build !js

package page

import (
	"bytes"
	"compress/gzip"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"
)

func TestDataSegmentsAreJoinedAndAnythingElseIsLeft(t *testing.T) {
	const head, tail = "\x00asm\x01\x00\x00\x00" + "\x01\x01\x00", "\x00\x02\x01x"
	split := head + "\x0b\x0e\x02" + "\x00\x41\x05\x0b\x01c" + "\x00\x41\x01\x0b\x02ab" + tail
	if got := string(joinData([]byte(split))); got != head+"\x0b\x0c\x01\x00\x41\x00\x0b\x06\x00ab\x00\x00c"+tail {
		t.Errorf("got %q", got)
	}
	others := []string{strings.Replace(split, "\x00\x41\x05", "\x01\x41\x05", 1)}
	for length := range len(split) - len(tail) {
		others = append(others, split[:length])
	}
	for _, module := range others {
		if got := string(joinData([]byte(module))); got != module {
			t.Errorf("%q became %q", module, got)
		}
	}
}

func packed(text string) *fstest.MapFile {
	var data bytes.Buffer
	w := gzip.NewWriter(&data)
	_, _ = w.Write([]byte(text))
	_ = w.Close()
	return &fstest.MapFile{Data: data.Bytes()}
}

func TestCarriedBuildIsServedAndExported(t *testing.T) {
	p := New(t.Context(), Options{
		Files: fstest.MapFS{"index.html": {Data: []byte("mine")}},
		Built: fstest.MapFS{statusFile: {Data: []byte(`{"done":true,"id":"7"}`)}, wasmFile + ".gz": packed("program"), loaderFile + ".gz": packed("loader")},
	})
	for path, want := range map[string]string{
		"/": "mine", "/k7m2-qx9b.": "mine", "/K7M2QX9B/?name=A": `"/K7M2QX9B?name=A"`, "/peerfray.js": "loadGame", "/game.wasm?7": "program", "/other": "not found",
	} {
		response := httptest.NewRecorder()
		if p.ServeHTTP(response, httptest.NewRequest(http.MethodGet, path, nil)); !strings.Contains(response.Body.String(), want) {
			t.Errorf("%s gave %d: %.100s", path, response.Code, response.Body)
		}
	}
	folder := t.TempDir()
	if err := p.Export(t.Context(), folder, "http://tracker.example"); err != nil {
		t.Fatal(err)
	}
	for name, want := range map[string]string{"index.html": "mine", wasmFile: "program", loaderFile: "loader", statusFile: "tracker.example"} {
		if text, err := os.ReadFile(filepath.Join(folder, name)); !strings.Contains(string(text), want) {
			t.Errorf("%s holds %q, %v", name, text, err)
		}
	}
}
