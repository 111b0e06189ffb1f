// Package nostr lets players meet through Nostr relays, so that friends in different homes need no
// server of their own. It works natively and in browsers, and a game that does not import it does not
// grow by it.
//
//	options := online.Options{Meet: nostr.Relays("wss://relay.example"), ICEServers: []string{"stun:stun.example"}}
//	match, err := online.HostOrJoin(ctx, game, invite, options)
//
// The founder's invite then names the relays and holds a secret. A relay carries only the signalling
// for a newcomer's first link, sealed under that secret, in ephemeral events (NIP-01). It learns the
// players' IP addresses and when somebody knocks, and cannot read, forge or join anything. Members
// only listen, and a relay that refuses an event is left alone for a while.
//
// Relays carry no play. Players behind routers still need a STUN server, and some pairs need TURN.
package nostr

import (
	"slices"

	"github.com/peerfray/peerfray/engine/online"
	"github.com/peerfray/peerfray/engine/online/internal/meeting"
)

// Relays returns a value for [online.Options.Meet]. A match that is founded with it meets on up to
// eight relays, given as wss://host or ws://host:port, of which one working is enough.
//
// A player who joins uses the relays in the invite instead. So with no URLs it founds matches as
// usual, and can follow any invite.
func Relays(urls ...string) *online.Meeting {
	return (*online.Meeting)(meeting.NewMeans(slices.Clone(urls), newBoard))
}

// Internet adds a built-in list of public relays and STUN servers to a peer's options. Nothing else
// uses that list. The servers are run by strangers, who promise nothing; `peerfray doctor --internet`
// shows which of them answer.
func Internet(options online.Options) online.Options {
	options.Meet = Relays(slices.Concat(options.Meet.Relays(), PublicRelays())...)
	options.ICEServers = slices.Concat(options.ICEServers, PublicSTUN())
	return options
}

// PublicRelays returns the relays that [Internet] adds.
func PublicRelays() []string {
	return []string{"wss://relay.damus.io", "wss://nos.lol", "wss://relay.primal.net", "wss://nostr.mom"}
}

// PublicSTUN returns the STUN servers that [Internet] adds.
func PublicSTUN() []string {
	return []string{"stun:stun.cloudflare.com:3478", "stun:stun.l.google.com:19302"}
}
