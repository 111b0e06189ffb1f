// Package online hosts, joins and lists matches over real networks.
//
// A native peer opens a door: a small HTTP server with a tracker for its own match and,
// if the game has one, its page. Doors are found by mDNS and any member's leads in, so a match
// on a LAN needs no server and outlives the peer that started it. Across the internet, peers
// meet on Nostr relays (see package nostr), at a shared tracker, which gives them STUN and TURN
// servers, or at a door whose port is forwarded. No server of any kind is used by default.
//
// The API is the same in a browser, with these differences:
//   - There is no door, so Listen, Inherit, Page, Public and UPnP are ignored, hosting needs a
//     Tracker or relays, and the LAN is not searched.
//   - Lag and Loss are ignored.
//   - The peer is away while its tab is hidden, and says goodbye when the tab closes.
//   - An event handler must not block. Call [Create] or [Connect] there, or the others from
//     a goroutine.
package online

import (
	"context"
	"log/slog"
	"net"
	"slices"
	"time"

	"github.com/peerfray/peerfray/engine"
	"github.com/peerfray/peerfray/msgs"
	"github.com/peerfray/peerfray/transport/signal"
)

// Options configure a peer. The zero value plays on the LAN as a new player.
type Options struct {
	// Name is the player's name. The roster numbers one that is taken.
	Name string
	// Identity is the player's key. With the same one, a player who comes back within the
	// match's [Settings.SeatHold] gets the same seat. The default is a new one.
	Identity *engine.Identity
	// Password sets the match's password, or proves it. It never leaves the peer.
	Password string

	// Tracker is a shared tracker, as http://host:port. A match remembers its founder's,
	// and stays listed there whoever hosts.
	Tracker string
	// Meet comes from package nostr. A founder's match meets on its relays, which the invite then
	// names. A joiner needs it to follow such an invite.
	Meet *Meeting
	// ICEServers help peers behind routers reach each other, beside those that a tracker
	// offers. They are URLs such as stun:host:3478 and turn:user:password@host:3478.
	// An http or https URL is fetched for a list of them, as JSON with iceServers, and again before
	// its credentials expire. If that fails the peer goes on without, and logs a warning.
	ICEServers []string
	// RelayOnly hides this player's addresses from the others, by sending everything through
	// TURN. A founder's choice holds for everyone in the match.
	RelayOnly bool

	// Listen is the door's address; port 0 picks one. The default is every interface, on
	// DefaultPort or the next free one. WebRTC uses the same IP address, so a loopback
	// one keeps all traffic on this machine.
	Listen string
	// Inherit is another address on this machine, at which the door opens too as soon as
	// it is free. It keeps a link working after the program that printed it has died.
	Inherit string
	// Page is served at the door, at every path that is not the tracker's.
	Page Handler
	// Public is the IPv4 address or host name of a router that forwards the door's port, both
	// TCP and UDP, to this machine. The invite then works across the internet with no tracker.
	Public string
	// UPnP asks the router for that address and that forwarding, which takes two seconds.
	UPnP bool

	// Match holds the founder's choices. Only a peer that founds a match reads it.
	Match Settings

	// Progress, if set, is told how many bytes of the match's state have arrived and how many there
	// are, while this peer joins or has to fetch the state again. A small state comes with no call.
	// It runs on the engine's goroutine and must not block. A join that makes progress never times
	// out, though its context may end it.
	Progress func(arrived, size int)

	// Lag and Loss delay and drop outgoing packets, for trying a game on a bad network.
	// Loss is a share, from 0 to 1.
	Lag  time.Duration
	Loss float64

	// Log gets warnings, and at debug level the reason for every dropped packet. Without one,
	// only errors are logged, to [slog.Default]: a panic in the game's rules is one, with its stack.
	Log *slog.Logger

	bid bool // the match is listed as a bid; see quickMatch
}

func (o *Options) searchesLAN() bool {
	host, _, _ := net.SplitHostPort(o.Listen)
	return !signal.IsLoopback(host) && !o.RelayOnly
}

// Settings are the choices that last for a whole match.
type Settings struct {
	// Name is shown in lists. The default is the founder's name.
	Name string
	// MaxPlayers is 2 to 16, and 16 by default.
	MaxPlayers int
	// Rate is the stream updates a second: 1 to 100, and 30 by default.
	Rate int
	// Unlisted keeps the match out of every list, so that joining takes its code.
	Unlisted bool

	// SilenceLimit is how long a player who cannot be heard stays in the match before everyone gets
	// [engine.Left]: 1 second to 24 hours, and 10 seconds by default. A silent host is replaced much
	// sooner, whatever this is. For a pause that the game can foresee, see [engine.Match.WillBlock].
	SilenceLimit time.Duration
	// SeatHold is how long a seat, and what the states keep for it, waits for a player who has left:
	// 1 second to 24 hours, and two minutes by default. Meanwhile the seat of one who dropped out
	// counts towards MaxPlayers. That of one who quit or was kicked does not.
	SeatHold time.Duration
	// FillSeats lets a newcomer take the place of a player who has dropped out, who may then
	// find the match full.
	FillSeats bool
	// PassAdmin makes another player an admin whenever none is present: the one in the lowest seat
	// who can be heard. It stays one when the others return. Without this, a match whose admins
	// have gone has none until one is back.
	PassAdmin bool
}

// DefaultPort is the first port at which a door tries to open.
const DefaultPort = 7470

// Host starts a match with this peer as its founder, and returns once others can join.
// The context bounds only the call; the match lasts until it is closed.
func Host(ctx context.Context, game *engine.Game, options Options) (*engine.Match, error) {
	d, err := start(ctx, game, nil, options)
	if err != nil {
		return nil, err
	}
	return d.await(ctx)
}

// Create is [Host] without the wait, unless Public or UPnP has it look up an address. The
// match's first event is [engine.Ready]. If the tracker then cannot be reached, [engine.Closed]
// follows with the reason.
func Create(game *engine.Game, options Options) (*engine.Match, error) {
	d, err := start(context.Background(), game, nil, options)
	if err != nil {
		return nil, err
	}
	return d.match, nil
}

// Join joins a match, and returns once this player has a seat. The context bounds only
// the call.
//
// The invite is a link from [engine.Match.Invite], a code, or the host:port of a member's
// door. The match is sought where the invite says, at Options.Tracker and on the LAN, all at
// once. An empty invite means the game's only match on the tracker or, with none, on the LAN.
// Errors match those of package engine, such as [engine.ErrFull], under [errors.Is].
func Join(ctx context.Context, game *engine.Game, invite string, options Options) (*engine.Match, error) {
	target, err := resolveInvite(ctx, game, invite, &options)
	if err != nil {
		return nil, err
	}
	d, err := start(ctx, game, target, options)
	if err != nil {
		return nil, err
	}
	return d.await(ctx)
}

// HostOrJoin is [Host] if the invite is empty, or is the link of an exported page that names no
// match. Otherwise it is [Join].
func HostOrJoin(ctx context.Context, game *engine.Game, invite string, options Options) (*engine.Match, error) {
	if pageInvite(invite) == "" {
		return Host(ctx, game, options)
	}
	return Join(ctx, game, invite, options)
}

// Connect is [Join] without the wait: the match's first event is [engine.Ready], or
// [engine.Closed] with the reason. The invite must hold a code.
func Connect(game *engine.Game, invite string, options Options) (*engine.Match, error) {
	target, err := parseInvite(invite, options.Tracker)
	if err != nil {
		return nil, err
	}
	if target.code == "" {
		return nil, msgs.ErrUnknownCode.Because("the invite holds none")
	}
	d, err := start(context.Background(), game, target, options)
	if err != nil {
		return nil, err
	}
	return d.match, nil
}

// Listing is what a tracker says of a match. Players counts those present. MaxPlayers leaves out
// the seats that are kept for players who dropped out, so the difference is the room for newcomers.
type Listing = signal.Listing

// Filter picks listings by game, version, mode and free seats. Its zero value picks them all.
type Filter = signal.Filter

// List returns the matches on a tracker, or the one behind a door, in order of code. With no
// tracker it searches the LAN, which takes about a second. A match is left out while it is closed
// by [engine.Match.SetOpen].
func List(ctx context.Context, tracker string, filter Filter) ([]Listing, error) {
	listings, err := listAll(ctx, tracker, filter)
	return slices.DeleteFunc(listings, isBid), err
}

func listAll(ctx context.Context, tracker string, filter Filter) ([]Listing, error) {
	if tracker == "" {
		return listLAN(ctx, filter)
	}
	tracker, err := signal.ParseTracker(tracker)
	if err != nil {
		return nil, err
	}
	return signal.List(ctx, tracker, filter)
}
