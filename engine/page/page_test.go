//go:build !js

package page

import (
	"bytes"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/andybalholm/brotli"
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

func packed(text string) *fstest.MapFile { return &fstest.MapFile{Data: withGzip([]byte(text))} }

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

func oldBuild() fstest.MapFS {
	return fstest.MapFS{statusFile: {Data: []byte(`{"done":true,"id":"7"}`)}, wasmFile + ".gz": packed("program"), loaderFile + ".gz": packed("loader")}
}

func get(p *Page, path, accepted string) *httptest.ResponseRecorder {
	response, request := httptest.NewRecorder(), httptest.NewRequest(http.MethodGet, path, nil)
	request.Header.Set("Accept-Encoding", accepted)
	p.ServeHTTP(response, request)
	return response
}

func TestBuildIsSentInTheSmallestFormAccepted(t *testing.T) {
	built := oldBuild()
	p := New(t.Context(), Options{Built: built})
	if got := get(p, "/game.wasm", "gzip, br").Header().Get("Content-Encoding"); got != "gzip" {
		t.Errorf("a build with no Brotli was sent as %q", got)
	}
	forms := map[string][]byte{"": []byte("program"), "gzip": withGzip([]byte("program")), "br": withBrotli([]byte("program"))}
	built[wasmFile+".br"] = &fstest.MapFile{Data: forms["br"]}
	for accepted, want := range map[string]string{
		"gzip, deflate, br, zstd": "br", "BR;q=0.5": "br", "gzip, deflate": "gzip", "br;q=0, gzip": "gzip", "gzip; q=0.0": "", "": "", "zebra": "",
	} {
		response := get(p, "/game.wasm", accepted)
		if got := response.Header().Get("Content-Encoding"); got != want || !bytes.Equal(response.Body.Bytes(), forms[want]) {
			t.Errorf("%q got %q: %q", accepted, got, response.Body)
		}
	}
}

func TestExportLeavesNoOlderGameInTheFolder(t *testing.T) {
	p, folder := New(t.Context(), Options{Built: oldBuild()}), t.TempDir()
	path := filepath.Join(folder, wasmFile+".br")
	if err := os.WriteFile(path, withBrotli([]byte("another")), 0o600); err != nil {
		t.Fatal(err)
	}
	if err := p.Export(t.Context(), folder, "ftp://tracker.example"); err == nil {
		t.Error("a tracker that no page could reach was taken")
	}
	if err := p.Export(t.Context(), folder, ""); err != nil {
		t.Fatal(err)
	}
	file, _ := os.ReadFile(path)
	if plain, err := io.ReadAll(brotli.NewReader(bytes.NewReader(file))); string(plain) != "program" {
		t.Errorf("it holds %q, %v", plain, err)
	}
}

func TestPolicyCanBeChanged(t *testing.T) {
	for given, want := range map[string]string{"": DefaultPolicy, "default-src *": "default-src *"} {
		if got := get(New(t.Context(), Options{Policy: given}), "/", "").Header().Get("Content-Security-Policy"); got != want {
			t.Errorf("%q gave %q", given, got)
		}
	}
}
