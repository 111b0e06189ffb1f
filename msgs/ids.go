package msgs

import (
	"encoding/binary"
	"encoding/hex"
	"fmt"
)

// PlayerID is a player's ed25519 public key. It outlives connections.
type PlayerID [32]byte

// String returns the id in hexadecimal.
func (id PlayerID) String() string { return hex.EncodeToString(id[:]) }

// Tag is the start of the id: it tells the players of one match apart in a
// beat, and sorts as the ids do.
func (id PlayerID) Tag() uint32 { return binary.BigEndian.Uint32(id[:]) }

// Hash is a SHA-256 sum cut to 128 bits.
type Hash [16]byte

// String returns the hash in hexadecimal.
func (h Hash) String() string { return hex.EncodeToString(h[:]) }

// Tag is the start of the hash, for use in a beat.
func (h Hash) Tag() uint32 { return binary.BigEndian.Uint32(h[:]) }

// Epoch is one host's term of office.
type Epoch struct {
	Counter uint64
	Host    PlayerID
}

// Tag returns the short form that a beat carries.
func (e Epoch) Tag() EpochTag { return EpochTag{e.Counter, e.Host.Tag()} }

func (e Epoch) String() string { return fmt.Sprintf("%d/%08x", e.Counter, e.Host.Tag()) }

// EpochTag is an [Epoch] with the host's id cut to its tag.
type EpochTag struct {
	Counter uint64
	Host    uint32
}

// Lineage names a branch of a match's history. It changes whenever a host goes
// on without a majority, and peers of different lineages never vote together.
type Lineage struct {
	Depth uint64 // how many times that has happened on this branch
	Tag   uint32 // from the hash of the entry that last did it
}

// Contact says how to reach one run of a player's program.
type Contact struct {
	Player PlayerID
	// Incarnation is the time at which the run began. A restarted player has
	// forgotten its promises, so it must not be mistaken for its former self.
	Incarnation uint64
	Address     string
}
