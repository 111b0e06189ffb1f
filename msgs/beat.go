package msgs

import (
	"time"

	"github.com/peerfray/peerfray/msgs/bits"
)

// Beat is a peer's whole standing in the match. Each one replaces the last, so
// losing any costs only time.
type Beat struct {
	Epoch    EpochTag // the highest that the sender has promised or follows
	Lineage  Lineage
	Stint    uint64
	Standing Standing
	Hosting  bool
	Away     bool
	Leaving  bool
	Size     uint8 // of the sender's roster
	Hears    uint8 // how many of that roster it hears, itself included

	Held      uint64 // the last index known to agree with the host of Epoch
	Confirmed uint64

	CheckIndex uint64 // the last check applied
	CheckTag   uint32 // from the state's hash at that check

	// Doubts says that the sender would promise to a candidate: it has no working host, or is
	// about to give up on the one that it has. It binds nobody.
	Doubts bool
	// Oldest is the oldest confirmed index from which the sender could bring a candidate up to
	// date. It is sent only with Doubts.
	Oldest uint64
	// Blocks is how much longer the sender's program may be silent, because its game has said
	// that it will block. It is rounded up to milliseconds.
	Blocks time.Duration
	// Strained says that the sender's uplink has lately been too thin for the host's role.
	Strained bool
}

// MaxBlock is the longest that a game may say it will block, and so keep the others waiting.
const MaxBlock = 2 * time.Minute

// Standing says how a peer is faring.
type Standing uint8

// The standings.
const (
	Joining  Standing = iota // has never had a seat
	Working                  // hosts a majority, or follows a host that does
	Seeking                  // has no working host
	Stranded                 // has had none for so long that it would fork
)

func (s Standing) String() string { return nameOf(s, "joining", "working", "seeking", "stranded") }

const rosterCountBits = 5

// The build fails here if a count of seats no longer fits its width, or a seat its byte.
const (
	_ uint  = 1<<rosterCountBits - 1 - MaxPlayers
	_ uint8 = MaxPlayers
)

func (b *Beat) pack(w *bits.Writer) {
	w.Varint(b.Epoch.Counter)
	w.Uint(uint64(b.Epoch.Host), 32)
	if w.Bool(b.Lineage != Lineage{}) {
		w.Varint(b.Lineage.Depth)
		w.Uint(uint64(b.Lineage.Tag), 32)
	}
	w.Varint(b.Stint)
	w.Uint(uint64(b.Standing), 2)
	w.Bool(b.Hosting)
	w.Bool(b.Away)
	w.Bool(b.Leaving)
	w.Bool(b.Strained)
	w.Uint(uint64(b.Size), rosterCountBits)
	w.Uint(uint64(b.Hears), rosterCountBits)
	// The other two indexes are usually close to this one. Unsigned subtraction
	// wraps, so they survive when they are not.
	w.Varint(b.Confirmed)
	w.Varint(b.Held - b.Confirmed)
	w.Varint(b.Confirmed - b.CheckIndex)
	w.Uint(uint64(b.CheckTag), 32)
	if w.Bool(b.Doubts) {
		w.Varint(b.Confirmed - b.Oldest)
	}
	if w.Bool(b.Blocks > 0) {
		w.Varint(uint64((min(b.Blocks, MaxBlock) + time.Millisecond - 1) / time.Millisecond))
	}
}

func (b *Beat) unpack(r *bits.Reader) {
	b.Epoch = EpochTag{r.Varint(), uint32(r.Uint(32))}
	if r.Bool() {
		b.Lineage = Lineage{r.Varint(), uint32(r.Uint(32))}
	}
	b.Stint = r.Varint()
	b.Standing = Standing(r.Uint(2))
	b.Hosting, b.Away, b.Leaving, b.Strained = r.Bool(), r.Bool(), r.Bool(), r.Bool()
	b.Size, b.Hears = uint8(r.Uint(rosterCountBits)), uint8(r.Uint(rosterCountBits))
	b.Confirmed = r.Varint()
	b.Held = b.Confirmed + r.Varint()
	b.CheckIndex = b.Confirmed - r.Varint()
	b.CheckTag = uint32(r.Uint(32))
	if b.Doubts = r.Bool(); b.Doubts {
		b.Oldest = b.Confirmed - r.Varint()
	}
	if r.Bool() {
		b.Blocks = time.Duration(min(r.Varint(), uint64(MaxBlock/time.Millisecond))) * time.Millisecond
	}
}
