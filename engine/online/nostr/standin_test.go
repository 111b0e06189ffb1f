//go:build !js

package nostr

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/btcsuite/btcd/btcec/v2/schnorr"
	"github.com/coder/websocket"
)

// standIn is a relay that keeps all that it is sent. Package demo/e2e has one that others wrote.
type standIn struct {
	t   *testing.T
	url string

	mutex   sync.Mutex
	refusal string // of every event, if it is set
	dials   int
	events  []event
	topics  map[*websocket.Conn]string
}

func newStandIn(t *testing.T) *standIn {
	s := &standIn{t: t, topics: map[*websocket.Conn]string{}}
	server := httptest.NewServer(s)
	t.Cleanup(server.Close)
	s.url = "ws" + strings.TrimPrefix(server.URL, "http")
	return s
}

func (s *standIn) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	conn, err := websocket.Accept(w, r, nil)
	if err != nil {
		return
	}
	defer conn.CloseNow()
	defer s.locked(func() { delete(s.topics, conn) })
	s.locked(func() { s.dials++ })
	for {
		_, text, err := conn.Read(r.Context())
		if err != nil {
			return
		}
		s.locked(func() { s.serve(conn, text) })
	}
}

func (s *standIn) locked(do func()) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	do()
}

func (s *standIn) serve(conn *websocket.Conn, text []byte) {
	send := func(to *websocket.Conn, items ...any) {
		_ = to.Write(context.Background(), websocket.MessageText, encode(items...)) // its reader sees the failure
	}
	var e event
	var filter struct {
		Topics []string `json:"#x"`
	}
	switch {
	case strings.HasPrefix(string(text), `["REQ"`) && json.Unmarshal(text, &[3]any{2: &filter}) == nil:
		s.topics[conn] = filter.Topics[0]
		send(conn, "EOSE", subscription)
	case json.Unmarshal(text, &[2]any{1: &e}) != nil || !isSigned(&e):
		s.t.Errorf("a relay was sent %s", text)
	default:
		s.events = append(s.events, e)
		send(conn, "OK", e.ID, s.refusal == "", s.refusal)
		for listener, topic := range s.topics {
			if s.refusal == "" && topic == e.Tags[0][1] {
				send(listener, "EVENT", subscription, e)
			}
		}
	}
}

func isSigned(e *event) bool {
	unhex := func(text string) []byte { data, _ := hex.DecodeString(text); return data }
	id := sha256.Sum256(encode(0, e.PublicKey, e.CreatedAt, e.Kind, e.Tags, e.Content))
	key, badKey := schnorr.ParsePubKey(unhex(e.PublicKey))
	signature, badSignature := schnorr.ParseSignature(unhex(e.Signature))
	return badKey == nil && badSignature == nil && e.ID == hex.EncodeToString(id[:]) && signature.Verify(id[:], key)
}

func (s *standIn) seen() (events []event, dials, listeners int) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return slices.Clone(s.events), s.dials, len(s.topics)
}

// restart drops every connection.
func (s *standIn) restart() {
	s.locked(func() {
		for conn := range s.topics {
			_ = conn.CloseNow()
		}
		clear(s.topics)
	})
}
