package nostr

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/hkdf"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"time"

	"github.com/peerfray/peerfray/msgs"
)

const (
	// eventKind is in NIP-01's ephemeral range, which relays pass on and do not store.
	eventKind = 27470
	// topicTag has one letter, since relays filter only by such tags.
	topicTag = "x"
)

// event is as NIP-01 defines it.
type event struct {
	ID        string     `json:"id"`
	PublicKey string     `json:"pubkey"`
	CreatedAt int64      `json:"created_at"`
	Kind      int        `json:"kind"`
	Tags      [][]string `json:"tags"`
	Content   string     `json:"content"`
	Signature string     `json:"sig"`
}

// topic is one match's events: the tag by which a relay sorts them, and the key that seals them.
type topic struct {
	name string
	seal cipher.AEAD
}

func newTopic(secret string, code msgs.Code) topic {
	// None of these fails for such lengths.
	derived, _ := hkdf.Key(sha256.New, []byte(secret), []byte(code), "peerfray nostr 1", 64)
	block, _ := aes.NewCipher(derived[:32])
	seal, _ := cipher.NewGCMWithRandomNonce(block)
	return topic{hex.EncodeToString(derived[32:]), seal}
}

// filter asks for the topic's events from now on. Some relays keep ephemeral events for minutes.
func (t topic) filter() map[string]any {
	return map[string]any{"kinds": []int{eventKind}, "#" + topicTag: []string{t.name}, "limit": 0}
}

func (t topic) wrap(message []byte, by *signer, at time.Time) *event {
	e := &event{
		PublicKey: hex.EncodeToString(by.publicKey()), CreatedAt: at.Unix(), Kind: eventKind, Tags: [][]string{{topicTag, t.name}},
		Content: base64.StdEncoding.EncodeToString(t.seal.Seal(nil, nil, message, nil)),
	}
	// The fields hold nothing that Go would escape otherwise than NIP-01 does.
	id := sha256.Sum256(encode(0, e.PublicKey, e.CreatedAt, e.Kind, e.Tags, e.Content))
	e.ID, e.Signature = hex.EncodeToString(id[:]), hex.EncodeToString(by.sign(id))
	return e
}

// unwrap checks no signature. That is only a relay's ticket, by a key made for one run of a program;
// the seal is what shows that the sender holds the invite.
func (t topic) unwrap(content string) ([]byte, error) {
	sealed, err := base64.StdEncoding.DecodeString(content)
	if err != nil {
		return nil, err
	}
	return t.seal.Open(nil, nil, sealed, nil)
}

// encode returns a JSON array, as every message of NIP-01 is.
func encode(items ...any) []byte {
	text, _ := json.Marshal(items) // strings and numbers always encode
	return text
}
