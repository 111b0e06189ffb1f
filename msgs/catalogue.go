package msgs

import (
	"errors"
	"fmt"
	"reflect"
)

// Kind is the first byte of a packet: its place in the [Catalogue].
type Kind uint8

// KindFrame is the kind of a [Frame], the one packet that is not msgpack.
const KindFrame Kind = 5

// Message is a pointer to one of the types in the [Catalogue].
type Message any

// Spec is one row of the [Catalogue].
type Spec struct {
	Type     reflect.Type
	Carriage Carriage
	Audience Audience
	Sender   Sender
}

// Carriage says on which channel a packet travels, and how reliably.
type Carriage uint8

// The carriages.
const (
	Opening  Carriage = iota // bare on MAIN, before the link is trusted
	Carrier                  // bare on a trusted link, holding other packets
	Reliable                 // in the numbered MAIN stream: once, in order
	Once                     // in one BIKES frame, at once
	Repeated                 // in the next few BIKES frames: at most once, in order
)

func (c Carriage) String() string {
	return nameOf(c, "MAIN, handshake", "carrier", "MAIN, reliable", "BIKES, once", "BIKES, repeated")
}

// Audience says to whom a packet goes.
type Audience uint8

// The audiences.
const (
	ToOne Audience = iota
	ToHost
	ToAll
	ToChosen // whomever the game names
)

func (a Audience) String() string { return nameOf(a, "one peer", "the host", "all", "chosen players") }

// Sender says who may send a packet. Who did is known from the link, never from
// a field.
type Sender uint8

// The senders.
const (
	FromAnyone  Sender = iota
	FromInsider        // a peer that has proved the match key or the password
	FromHost           // the host that the receiver follows
	FromPlayer         // a peer on the receiver's roster
)

func (s Sender) String() string { return nameOf(s, "anyone", "an insider", "the host", "a player") }

// Catalogue lists every packet, by kind. Routing and the checks on receipt both
// read it, so a packet that arrives any other way is dropped.
var Catalogue = [...]Spec{
	0: row[Hello](Opening, ToOne, FromAnyone),
	1: row[Proof](Opening, ToOne, FromInsider),
	2: row[HereIAm](Opening, ToOne, FromAnyone),
	3: row[Init](Opening, ToOne, FromInsider),
	4: row[YouQuit](Opening, ToOne, FromInsider),

	KindFrame: row[Frame](Carrier, ToAll, FromInsider),
	6:         row[Segment](Carrier, ToOne, FromInsider),
	7:         row[Envelope](Carrier, ToOne, FromInsider),

	8:  row[Seek](Once, ToAll, FromInsider),
	9:  row[Offer](Once, ToOne, FromInsider),
	10: row[Signal](Reliable, ToOne, FromInsider),

	11: row[Follow](Reliable, ToHost, FromInsider),
	12: row[Snapshot](Reliable, ToOne, FromHost),
	13: row[Append](Reliable, ToAll, FromHost),
	14: row[Enrol](Reliable, ToHost, FromInsider),
	15: row[Submit](Reliable, ToHost, FromPlayer),
	16: row[ReqTime](Once, ToHost, FromInsider),
	17: row[SetTime](Once, ToOne, FromHost),
	18: row[ReqState](Reliable, ToOne, FromPlayer),
	19: row[SetState](Reliable, ToOne, FromPlayer),

	20: row[Ask](Once, ToAll, FromInsider),
	21: row[Grant](Once, ToOne, FromInsider),
	22: row[Claim](Reliable, ToAll, FromInsider),
	23: row[Promise](Reliable, ToOne, FromInsider),
	24: row[Handover](Reliable, ToOne, FromHost),

	25: row[Post](Reliable, ToChosen, FromPlayer),
	26: row[Flash](Repeated, ToChosen, FromPlayer),
}

func row[T any](carriage Carriage, audience Audience, sender Sender) Spec {
	return Spec{reflect.TypeFor[T](), carriage, audience, sender}
}

var (
	kinds, shapes = indexCatalogue()
	entryShape    = MustShape[Entry]()
)

func indexCatalogue() (map[reflect.Type]Kind, []*Shape) {
	kinds, shapes := map[reflect.Type]Kind{}, make([]*Shape, len(Catalogue))
	for kind, spec := range Catalogue {
		kinds[reflect.PointerTo(spec.Type)], shapes[kind] = Kind(kind), must(ShapeOf(spec.Type))
	}
	return kinds, shapes
}

func (k Kind) String() string {
	if int(k) < len(Catalogue) {
		return Catalogue[k].Type.Name()
	}
	return fmt.Sprintf("Kind(%d)", uint8(k))
}

func kindOf(m Message) Kind {
	kind, ok := kinds[reflect.TypeOf(m)]
	if !ok {
		panic(fmt.Sprintf("msgs: %T is not in the catalogue", m))
	}
	return kind
}

// SpecOf returns the catalogue's row for m.
func SpecOf(m Message) Spec { return Catalogue[kindOf(m)] }

// Encode returns m as a packet. A [Frame] packs itself instead.
func Encode(m Message) []byte {
	kind := kindOf(m)
	return must(shapes[kind].appendEncoded([]byte{byte(kind)}, m))
}

// Decode reads any packet but a [Frame].
func Decode(packet []byte) (Message, error) {
	if len(packet) == 0 {
		return nil, errors.New("empty packet")
	}
	kind := Kind(packet[0])
	if int(kind) >= len(Catalogue) || kind == KindFrame {
		return nil, fmt.Errorf("unexpected packet %v", kind)
	}
	return shapes[kind].Decode(packet[1:])
}
