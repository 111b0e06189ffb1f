package engine

import (
	"crypto/ed25519"
	"crypto/rand"
	"encoding/hex"
	"errors"
	"strings"

	"github.com/peerfray/peerfray/host"
	"github.com/peerfray/peerfray/msgs"
)

// MaxPlayers is the number of seats in a match.
const MaxPlayers = msgs.MaxPlayers

// PlayerID is a player's public key. It stays the same across connections, restarts
// and matches.
type PlayerID = msgs.PlayerID

// Player is a player as the roster records it.
type Player struct {
	ID PlayerID
	// Name is one line of printable text, unique in the match in any letter case.
	Name string
	// Seat is below MaxPlayers. It waits for a player who has left, by default for two minutes.
	// That of one who dropped out is kept from strangers meanwhile; that of one who quit or was
	// kicked waits only until a newcomer needs it.
	Seat int
	// Admin is true of the founder, of those whom an admin has promoted, and of one to whom the
	// match has passed the role on. It has nothing to do with being host.
	Admin bool
	// Door is the address at which this player's program lets others in, if it does.
	Door string
}

func playerOf(m *host.Member) Player {
	if m == nil {
		return Player{}
	}
	return Player{ID: m.Contact.Player, Name: m.Name, Seat: int(m.Seat), Admin: m.Admin, Door: m.Door}
}

func playersOf(roster *host.Roster) []Player {
	var players []Player
	for m := range roster.Present {
		players = append(players, playerOf(m))
	}
	return players
}

// Identity is a player's private key. Store it to be the same player next time.
type Identity struct{ key ed25519.PrivateKey }

// NewIdentity makes a new player.
func NewIdentity() *Identity {
	seed := make([]byte, ed25519.SeedSize)
	rand.Read(seed)
	return &Identity{ed25519.NewKeyFromSeed(seed)}
}

// ID returns the id by which others know the player.
func (i *Identity) ID() PlayerID { return PlayerID(i.key.Public().(ed25519.PublicKey)) }

// Key returns the private key.
func (i *Identity) Key() ed25519.PrivateKey { return i.key }

const (
	identityFormat  = "peerfray-identity-"
	identityVersion = "1:"
)

// Export returns the identity as one line of text. Whoever has it can play as this player.
func (i *Identity) Export() string {
	return identityFormat + identityVersion + hex.EncodeToString(i.key.Seed())
}

// ParseIdentity reads what [Identity.Export] wrote, however an editor has saved it.
func ParseIdentity(text string) (*Identity, error) {
	text = strings.TrimSpace(strings.Join(msgs.Lines([]byte(text)), "\n"))
	text, ours := strings.CutPrefix(text, identityFormat)
	if !ours {
		return nil, errors.New("not a peerfray identity: it should start with " + identityFormat)
	}
	text, known := strings.CutPrefix(text, identityVersion)
	if !known {
		return nil, errors.New("the identity was written by a newer version of peerfray")
	}
	seed, err := hex.DecodeString(text)
	if err != nil || len(seed) != ed25519.SeedSize {
		return nil, errors.New("the identity is damaged: its key should be 64 hexadecimal digits")
	}
	return &Identity{ed25519.NewKeyFromSeed(seed)}, nil
}
