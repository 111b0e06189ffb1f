package nostr

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/peerfray/peerfray/engine/online/internal/meeting"
)

const (
	// maxWaiting bounds the messages that await a signature, and the events that await each relay.
	maxWaiting = 32
	// maxRemembered is how many messages are recognised when another relay brings them too.
	maxRemembered = 256
	// nonceLength is how many characters of an event's content are its random nonce.
	nonceLength = 16
)

// board is one peer's connections to all of a match's relays.
type board struct {
	topic  topic
	log    *slog.Logger
	relays []*relay
	posts  chan []byte

	// The mutex guards the rest, and each relay's status. It is held while the owner is called, so
	// that reports keep their order.
	mutex      sync.Mutex
	heard      func([]byte)
	changed    func(meeting.Status)
	usable     bool
	remembered []string
}

func newBoard(config meeting.Config) meeting.Board {
	b := &board{topic: newTopic(config.Place.Secret, config.Code), log: config.Log, posts: make(chan []byte, maxWaiting)}
	for _, url := range config.Place.Relays {
		b.relays = append(b.relays, &relay{board: b, url: url, outbox: make(chan *event, maxWaiting)})
	}
	return b
}

func (b *board) Post(message []byte) { sendOrDrop(b.posts, message) }

func sendOrDrop[T any](queue chan T, item T) {
	select {
	case queue <- item:
	default:
	}
}

func (b *board) Run(ctx context.Context, heard func([]byte), changed func(meeting.Status)) {
	b.heard, b.changed = heard, changed
	var relays sync.WaitGroup
	defer relays.Wait()
	for _, r := range b.relays {
		relays.Go(func() { r.run(ctx) })
	}
	signer := newSigner()
	for {
		select {
		case message := <-b.posts:
			e := b.topic.wrap(message, signer, time.Now())
			for _, r := range b.relays {
				r.enqueue(e)
			}
		case <-ctx.Done():
			return
		}
	}
}

// deliver knows a message by its nonce, which a relay cannot change as it could an event's id.
func (b *board) deliver(from *relay, content string) {
	message, err := b.topic.unwrap(content)
	if err != nil {
		b.log.Debug("an event is not sealed with the invite's secret", "relay", from.url, "error", err)
		return
	}
	b.mutex.Lock()
	defer b.mutex.Unlock()
	if nonce := content[:nonceLength]; !slices.Contains(b.remembered, nonce) {
		b.remembered = append(b.remembered[max(len(b.remembered)+1-maxRemembered, 0):], strings.Clone(nonce))
		b.heard(message)
	}
}

// report takes one relay's status: usable, or the reason why it is not.
func (b *board) report(from *relay, err error) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	from.status = meeting.Status{Usable: err == nil, Err: err}
	var status meeting.Status
	var reasons []string
	for _, r := range b.relays {
		status.Usable = status.Usable || r.status.Usable
		if r.status.Err != nil {
			reasons = append(reasons, r.url+": "+r.status.Err.Error())
		}
	}
	if len(reasons) == len(b.relays) {
		status.Err = errors.New(strings.Join(reasons, "; "))
	}
	b.usable = status.Usable
	b.changed(status)
}

func (b *board) isUsable() bool {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	return b.usable
}
