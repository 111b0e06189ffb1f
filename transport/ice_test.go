package transport

import (
	"strings"
	"testing"
)

func TestICEServerURLs(t *testing.T) {
	for text, want := range map[string]string{
		"stun:localhost:3478":                         "stun:localhost:3478  ",
		" stun://localhost ":                          "stun:localhost:3478  ",
		"turn:me:p%40ss@localhost:3478?transport=tcp": "turn:localhost:3478?transport=tcp me p@ss",
		"turns:1%3Ame:secret@[::1]":                   "turns:[::1]:5349?transport=tcp 1:me secret",
		"turn:me:secret@localhost?transport=sctp":     "and nothing else",
		"turn:me:secret@local host":                   "not an ICE server",
		"stun:localhost:70000":                        "out of range",
		"localhost:3478":                              "not an ICE server",
		"stun:":                                       "not an ICE server",
	} {
		switch server, err := ParseICEServer(text); {
		case err != nil && (!strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "secret")),
			err == nil && server.String()+" "+server.Username+" "+server.Password != want:
			t.Errorf("%q gave %#v, %v", text, server, err)
		}
	}
}

func FuzzICEServer(f *testing.F) {
	f.Add("turn:1%3Ame:a%2Fb+=@[::1]:3478?transport=tcp")
	f.Add("stun:example.test")
	f.Fuzz(func(t *testing.T, text string) {
		if server, err := ParseICEServer(text); err == nil {
			if again, err := ParseICEServer(server.WithCredentials()); err != nil || again != server {
				t.Fatalf("%#v came back as %#v, %v", server, again, err)
			}
		}
	})
}
