package main

import (
	"net/http"
	"net/http/httptest"
	"testing"
	"testing/fstest"
)

func TestWebSendsAFileCompressedIfItHasItSo(t *testing.T) {
	s := &site{fstest.MapFS{"game.wasm": {Data: []byte("")}, "game.wasm.gz": {Data: []byte("gzip")}, "game.wasm.br": {Data: []byte("br")}}}
	for accepted, want := range map[string]string{"gzip, deflate, br": "br", "gzip, deflate": "gzip", "br;q=0, gzip": "gzip", "": ""} {
		response, request := httptest.NewRecorder(), httptest.NewRequest(http.MethodGet, "/game.wasm", nil)
		request.Header.Set("Accept-Encoding", accepted)
		s.ServeHTTP(response, request)
		if header := response.Header(); response.Body.String() != want || header.Get("Content-Encoding") != want || header.Get("Content-Type") != "application/wasm" {
			t.Errorf("%q got %q, with %v", accepted, response.Body, header)
		}
	}
}
