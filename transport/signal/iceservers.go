package signal

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/peerfray/peerfray/transport"
)

// maxICEList bounds the JSON. Cloudflare's and Twilio's are about 1 KiB.
const maxICEList = 64 << 10

// ICEList is what an http or https URL says of ICE servers.
type ICEList struct {
	// Servers are the first [MaxServers] that can be used.
	Servers []transport.ICEServer
	// TTL is how long their credentials last, or zero if it does not say.
	TTL time.Duration
}

// IsICEList reports whether a URL is one for [FetchICEList], and not a server's own.
func IsICEList(address string) bool {
	scheme, _, _ := strings.Cut(strings.ToLower(strings.TrimSpace(address)), "://")
	return scheme == "http" || scheme == "https"
}

// FetchICEList gets JSON that holds WebRTC's iceServers: as Cloudflare gives it, as Twilio does, or
// as a bare array. Its errors name only the host, since the rest of the URL may hold a key.
func FetchICEList(ctx context.Context, address string) (ICEList, error) {
	u, err := url.Parse(strings.TrimSpace(address))
	if err != nil || u.Host == "" {
		return ICEList{}, errors.New("the address of a list of ICE servers is not a URL")
	}
	ctx, cancel := context.WithTimeout(ctx, AnswerTime)
	defer cancel()
	var list ICEList
	text, err := fetch(ctx, u.String())
	if err == nil {
		list, err = parseICEList(text)
	}
	if err != nil {
		return list, fmt.Errorf("no ICE servers came from %s: %w", u.Host, plainly(err))
	}
	return list, nil
}

// iceEntry is an RTCIceServer. Twilio also writes the older url.
type iceEntry struct {
	URLs                      oneOrMany[string]
	URL, Username, Credential string
}

// oneOrMany is a JSON array, or a single item that stands for one.
type oneOrMany[T any] []T

func (m *oneOrMany[T]) UnmarshalJSON(text []byte) error {
	if text[0] != '[' && string(text) != "null" {
		text = slices.Concat([]byte("["), text, []byte("]"))
	}
	return json.Unmarshal(text, (*[]T)(m))
}

func parseICEList(text []byte) (list ICEList, err error) {
	if len(text) > maxICEList {
		return list, fmt.Errorf("its answer is over %d KiB", maxICEList>>10)
	}
	var answer struct {
		Cloudflare oneOrMany[iceEntry] `json:"iceServers"`
		Twilio     oneOrMany[iceEntry] `json:"ice_servers"`
		TTL        json.Number         `json:"ttl"` // Twilio's is a string
	}
	var into any = &answer
	if text = bytes.Trim(text, "\ufeff \t\r\n"); bytes.HasPrefix(text, []byte("[")) {
		into = &answer.Cloudflare
	}
	if err := json.Unmarshal(text, into); err != nil {
		return list, fmt.Errorf("its answer is not JSON with iceServers: %w", err)
	}
	if ttl, err := time.ParseDuration(answer.TTL.String() + "s"); err == nil {
		list.TTL = max(ttl, 0)
	}
	var fault error
	for _, entry := range slices.Concat(answer.Cloudflare, answer.Twilio) {
		if len(entry.URLs) == 0 {
			entry.URLs = []string{entry.URL}
		}
		for _, address := range entry.URLs {
			server, err := entry.server(address)
			if fault = cmp.Or(fault, err); err == nil && len(list.Servers) < MaxServers && !slices.Contains(list.Servers, server) {
				list.Servers = append(list.Servers, server)
			}
		}
	}
	if len(list.Servers) == 0 {
		return list, cmp.Or(fault, errors.New("its answer has no iceServers"))
	}
	return list, nil
}

func (e *iceEntry) server(address string) (transport.ICEServer, error) {
	server, err := transport.ParseICEServer(address)
	switch {
	case err != nil:
	case strings.HasSuffix(server.Address, ":53"):
		err = fmt.Errorf("%v is on port 53, which browsers block", server)
	case server.Relays() && (e.Username == "" || e.Credential == ""):
		err = fmt.Errorf("%v has no username and credential", server)
	case server.Relays():
		server.Username, server.Password = e.Username, e.Credential
	}
	return server, err
}
