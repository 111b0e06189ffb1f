//go:build !js

package signal

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
)

func TestICEListsAreReadInEachProvidersShape(t *testing.T) {
	for text, want := range map[string]string{
		// Cloudflare's, and its older one.
		`{"iceServers": [{"urls": ["stun:s:3478", "stun:s:53"]}, {"urls": ["turn:t:3478?transport=udp", "turn:t:53?transport=udp",
			"turns:t:443?transport=tcp"], "username": "u", "credential": "c"}]}`: "0s stun:s:3478 turn:u:c@t:3478?transport=udp turns:u:c@t:443?transport=tcp",
		`{"iceServers": {"urls": ["stun:s", "turn:t"], "username": "u", "credential": "c"}}`: "0s stun:s:3478 turn:u:c@t:3478?transport=udp",
		// Twilio's.
		`{"ttl": "86400", "username": "u", "ice_servers": [{"url": "stun:s:3478?transport=udp"},
			{"url": "turn:t:443?transport=tcp", "urls": "turn:t:443?transport=tcp", "username": "u", "credential": "a/b="}]}`: "24h0m0s stun:s:3478 turn:u:a%2Fb=@t:443?transport=tcp",
		"\ufeff[{\"urls\": \"stun:s\"}, {\"urls\": \"http://s\"}]\r\n": "0s stun:s:3478",
		`{"ttl": 600, "iceServers": [{"urls": "stun:s"}]}`:             "10m0s stun:s:3478",

		`<!doctype html>`:                 "is not JSON",
		`{"error": "no such key"}`:        "has no iceServers",
		`[{"urls": "turn:t"}]`:            "has no username",
		`[{"urls": 7}]`:                   "is not JSON",
		strings.Repeat(" ", maxICEList+1): "over 64 KiB",
		"":                                "status 401",
	} {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			if text == "" {
				w.WriteHeader(http.StatusUnauthorized)
			} else {
				w.WriteHeader(http.StatusCreated) // as both providers answer
			}
			fmt.Fprint(w, text)
		}))
		list, err := FetchICEList(t.Context(), server.URL+"/?key=sesame")
		server.Close()
		got := list.TTL.String()
		for _, server := range list.Servers {
			got += " " + server.WithCredentials()
		}
		if err == nil && got != want || err != nil && (!strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "sesame")) {
			t.Errorf("%.80s gave %s, %v", text, got, err)
		}
	}
}

func FuzzICEList(f *testing.F) {
	f.Add([]byte(`{"ttl": "1", "iceServers": {"urls": ["turn:t"], "username": "u", "credential": "c"}}`))
	f.Fuzz(func(t *testing.T, text []byte) {
		if list, err := parseICEList(text); err == nil && (len(list.Servers) == 0 || len(list.Servers) > MaxServers || list.TTL < 0) {
			t.Fatalf("%s gave %+v", text, list)
		}
	})
}
