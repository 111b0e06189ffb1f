package core

import (
	"errors"
	"fmt"
	"time"

	"golang.org/x/time/rate"

	"github.com/peerfray/peerfray/engine/internal/mesh"
	"github.com/peerfray/peerfray/host"
	"github.com/peerfray/peerfray/msgs"
)

const (
	// MaxMessage bounds one of a game's reliable messages.
	MaxMessage = 4 << 20
	// maxMessageBacklog is the queue to one peer beyond which sending is refused.
	maxMessageBacklog = 2 * MaxMessage

	// A peer sends each other peer at most messageRate messages a second. It accepts
	// twice that, in bursts that cover a stall as long as the roster tolerates.
	messageRate   = 1000
	messageBurst  = 4096
	receivedBurst = 4 * messageBurst

	// What one player's messages may take up while the game is not polling.
	maxUnpolledMessages     = 2 * receivedBurst
	maxUnpolledMessageBytes = 8 * MaxMessage
)

var errUnpolled = errors.New("the game has left too many of this player's messages unpolled")

// player is what a peer keeps of a player's streams and messages, itself included.
type player struct {
	contact  msgs.Contact
	lineage  msgs.Lineage // as of its last beat
	values   map[msgs.ValueKey]*held
	unread   []*held // those with updates that the game has yet to take
	sweptAt  time.Duration
	arrivals arrivals

	held     []*Message // reliable messages that came before the player's seat was known
	unpolled quota
	missed   int // messages dropped because the quota was used up
	sending  *rate.Limiter
	arriving *rate.Limiter
}

type quota struct{ messages, bytes int }

// meet returns the record of a contact, which starts afresh for each run of its program.
func (p *Peer) meet(contact msgs.Contact) *player {
	if known := p.players[contact.Player]; known == nil || known.contact != contact {
		p.players[contact.Player] = &player{
			contact:  contact,
			values:   map[msgs.ValueKey]*held{},
			sending:  rate.NewLimiter(messageRate, messageBurst),
			arriving: rate.NewLimiter(2*messageRate, receivedBurst),
		}
	}
	return p.players[contact.Player]
}

func (p *Peer) allow(limiter *rate.Limiter) bool {
	return limiter.AllowN(time.Unix(0, int64(p.now.Real)), 1)
}

func (p *Peer) seated(player *player) bool {
	return p.ready && p.replica.Ledger().Roster.Seated(player.contact.Player, player.contact.Incarnation) != nil
}

// Playing returns an error unless the peer has joined and is not leaving.
func (p *Peer) Playing() error {
	if !p.ready || p.closed || p.farewellAt != 0 || p.replica.Err() != nil {
		return msgs.ErrNotPlaying
	}
	return nil
}

// Send queues one of the game's messages for other players. If some cannot take it
// the rest still get it, and the error says why.
func (p *Peer) Send(kind int, body []byte, to []msgs.PlayerID) error {
	post, limit := &msgs.Post{Message: uint16(kind), Body: body}, MaxMessage
	var message msgs.Message = post
	if !p.game.Messages[kind].Reliable {
		message, limit = (*msgs.Flash)(post), mesh.MaxFlash
	}
	if len(body) > limit {
		return msgs.ErrTooLarge.Because(fmt.Sprintf("message %q is %d bytes, and the limit is %d", p.game.Messages[kind].Name, len(body), limit))
	}
	p.noteMessage(p.contact, post)
	packet := msgs.Encode(message)
	var problems []error
	for _, id := range to {
		switch s := p.mesh.Session(id); {
		case s == nil: // it has left, and the game is about to hear so
		case s.Posts() > maxMessageBacklog || !p.allow(p.players[id].sending):
			problems = append(problems, msgs.ErrBusy.Because("to player "+id.String()))
		default:
			s.SendPacket(packet)
		}
	}
	return errors.Join(problems...)
}

func (p *Peer) receiveMessage(from msgs.PlayerID, post *msgs.Post, reliable bool) error {
	sender, kind := p.players[from], int(post.Message)
	switch {
	case kind >= len(p.game.Messages) || p.game.Messages[kind].Reliable != reliable:
		return fmt.Errorf("there is no such message as %d", kind)
	case len(post.Body) > MaxMessage:
		return msgs.ErrTooLarge
	case !p.allow(sender.arriving):
		return msgs.ErrBusy
	case !reliable && !p.seated(sender):
		return host.ErrNotEntitled
	case sender.unpolled.messages >= maxUnpolledMessages || sender.unpolled.bytes >= maxUnpolledMessageBytes:
		sender.missed++
		return errUnpolled
	}
	value, err := p.game.Messages[kind].Decode(post.Body)
	if err != nil {
		return err
	}
	p.noteMessage(sender.contact, post)
	sender.unpolled = quota{sender.unpolled.messages + 1, sender.unpolled.bytes + len(post.Body)}
	sender.held = append(sender.held, &Message{from, kind, value})
	p.release(sender)
	return nil
}

// releaseMessages passes on what was held for players who now have a seat. A
// message can overtake the entry that seats its sender, and the game should still
// hear of the player first.
func (p *Peer) releaseMessages() {
	for m := range p.replica.Ledger().Roster.Present {
		if sender := p.players[m.Contact.Player]; sender != nil {
			p.release(sender)
		}
	}
}

func (p *Peer) release(sender *player) {
	if p.seated(sender) {
		for _, message := range sender.held {
			p.news.push(News{Message: message})
		}
		sender.held = nil
	}
}

// Updates describes a player's stream updates over the last second.
func (p *Peer) Updates(from msgs.PlayerID, now time.Duration) (count int, longestGap time.Duration) {
	if sender := p.players[from]; sender != nil {
		return sender.arrivals.lastSecond(now)
	}
	return 0, 0
}

// arrivals remembers when a player's latest updates came.
type arrivals struct {
	times [2 * host.MaxRate]time.Duration // a ring
	total int
}

func (a *arrivals) record(now time.Duration) {
	if a.total == 0 || a.times[(a.total-1)%len(a.times)] != now {
		a.times[a.total%len(a.times)] = now
		a.total++
	}
}

// lastSecond counts the gap that is still open, so that silence shows at once.
func (a *arrivals) lastSecond(now time.Duration) (count int, longestGap time.Duration) {
	later := now
	for i := a.total - 1; i >= max(0, a.total-len(a.times)); i-- {
		at := a.times[i%len(a.times)]
		longestGap, later = max(longestGap, later-at), at
		if now-at >= time.Second {
			break
		}
		count++
	}
	return count, longestGap
}
