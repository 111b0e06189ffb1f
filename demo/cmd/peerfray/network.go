//go:build !js

package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"slices"
	"strings"
	"time"

	"github.com/alecthomas/kong"

	"github.com/peerfray/peerfray/demo/internal/cli"
	"github.com/peerfray/peerfray/engine"
	"github.com/peerfray/peerfray/engine/online"
	"github.com/peerfray/peerfray/engine/online/nostr"
	"github.com/peerfray/peerfray/host"
)

// networkFlags say how a peer reaches the others.
type networkFlags struct {
	Listen   string   `placeholder:"ADDR" help:"Where the page and signalling are served; port 0 picks one. A loopback address keeps all traffic on this machine."`
	Tracker  string   `placeholder:"URL" help:"A tracker, as http://host:port."`
	Meet     []string `sep:"none" placeholder:"URL" help:"Meet players through this Nostr relay, as wss://host. The invite then holds all that they need."`
	Internet bool     `help:"Use a built-in list of public Nostr relays and STUN servers, so that friends can join from their own homes."`
	STUN     []string `name:"stun" placeholder:"URL" help:"A STUN server, as stun:host:3478."`
	TURN     []string `name:"turn" placeholder:"URL" help:"A TURN server, as turn:user:password@host:3478; or an https URL that gives JSON with iceServers."`
	Password string   `placeholder:"TEXT" env:"PEERFRAY_PASSWORD" help:"Sets or proves the match's password."`

	Public    string `placeholder:"HOST" help:"This machine's address on the internet, whose router forwards the --listen port here, both TCP and UDP."`
	UPnP      bool   `name:"upnp" help:"Ask the router for that address and that forwarding."`
	RelayOnly bool   `help:"Hide this player's addresses behind a TURN server. On host, hide every player's."`

	Lag  time.Duration `placeholder:"DURATION" help:"Delay this peer's outgoing packets."`
	Loss cli.Percent   `placeholder:"PERCENT" help:"Drop this share of this peer's outgoing packets."`
}

func (f *networkFlags) check() error {
	switch {
	case f.Lag < 0:
		return errors.New("--lag cannot be negative")
	case f.Public != "" && f.UPnP:
		return errors.New("give --public or --upnp, not both")
	case f.RelayOnly && (f.Public != "" || f.UPnP):
		return errors.New("--relay-only hides the address that --public and --upnp give out")
	}
	return nil
}

func (f *networkFlags) options() online.Options {
	options := online.Options{
		Password: f.Password, Tracker: f.Tracker, Meet: nostr.Relays(f.Meet...), ICEServers: slices.Concat(f.STUN, f.TURN),
		Listen: f.Listen, Public: f.Public, UPnP: f.UPnP, RelayOnly: f.RelayOnly,
		Lag: f.Lag, Loss: float64(f.Loss) / 100,
	}
	if f.Internet {
		return nostr.Internet(options)
	}
	return options
}

// forFiller has a bot listen on this peer's interfaces, and take over this peer's port if it
// dies, so that the link that it printed goes on working.
func (f *networkFlags) forFiller(match *engine.Match) []string {
	self, _ := match.Player(match.Self())
	interfaces, _, _ := net.SplitHostPort(f.Listen) // all of them, if there is no flag
	_, port, _ := net.SplitHostPort(strings.TrimPrefix(self.Door, "http://"))
	invite := match.Invite()
	if f.Public != "" || f.UPnP { // many routers do not forward what comes from inside
		invite = strings.Replace(invite, self.Door, "http://"+net.JoinHostPort(localHost(interfaces), port), 1)
	}
	arguments := []string{
		"join", invite, "--listen", net.JoinHostPort(interfaces, "0"), "--filler-of", net.JoinHostPort(interfaces, cmp.Or(port, "0")),
	}
	if f.RelayOnly {
		arguments = append(arguments, "--relay-only")
	}
	if f.Internet {
		arguments = append(arguments, "--internet")
	}
	for _, server := range f.STUN {
		arguments = append(arguments, "--stun", server)
	}
	for _, server := range f.TURN {
		arguments = append(arguments, "--turn", server)
	}
	return arguments
}

// localHost returns the host at which this machine reaches a listener of its own.
func localHost(listening string) string {
	if address, err := netip.ParseAddr(listening); listening == "" || err == nil && address.IsUnspecified() {
		return "127.0.0.1"
	}
	return listening
}

// matchFlags are the founder's choices for the engine.
type matchFlags struct {
	Rate       int  `default:"30" placeholder:"HZ" help:"Updates a second, 1 to 100; ${default} by default."`
	MaxPlayers int  `default:"16" placeholder:"N" help:"How many may play, 2 to 16; ${default} by default."`
	Unlisted   bool `help:"Keep the match out of every list, so that joining takes its code."`
}

func (f *matchFlags) check() error {
	switch {
	case f.Rate < 1 || f.Rate > host.MaxRate:
		return fmt.Errorf("--rate must be 1 to %d", host.MaxRate)
	case f.MaxPlayers < 2 || f.MaxPlayers > engine.MaxPlayers:
		return fmt.Errorf("--max-players must be 2 to %d", engine.MaxPlayers)
	}
	return nil
}

func (f *matchFlags) settings() online.Settings {
	return online.Settings{MaxPlayers: f.MaxPlayers, Rate: f.Rate, Unlisted: f.Unlisted, PassAdmin: true}
}

type joinCommand struct {
	Invite []string  `arg:"" optional:"" sep:"none" help:"A link, a code, or a member's host:port. The default is the only match on the LAN, or on --tracker."`
	Quick  bool      `help:"Join the best open match on the LAN or on --tracker, or found one."`
	Peer   peerFlags `embed:""`
}

func (c *joinCommand) Validate() error {
	if c.Quick && len(c.Invite) > 0 {
		return errors.New("--quick picks the match, so it takes no invite")
	}
	return c.Peer.check()
}

// runQuick founds, if it must, the match that host would with no flags.
func (c *joinCommand) runQuick(ctx context.Context) error {
	var usual struct {
		Match matchFlags `embed:""`
		Round roundFlags `embed:""`
	}
	if err := kong.ApplyDefaults(&usual); err != nil {
		return err
	}
	c.Peer.arena.Rules, _ = usual.Round.rules() // the defaults are sound
	return play(ctx, &c.Peer, func(game *engine.Game, options online.Options) (*engine.Match, error) {
		options.Match = usual.Match.settings()
		return online.Quick(ctx, game, options)
	})
}

func (c *joinCommand) Run(ctx context.Context) error {
	if c.Quick {
		return c.runQuick(ctx)
	}
	return play(ctx, &c.Peer, func(game *engine.Game, options online.Options) (*engine.Match, error) {
		return online.Join(ctx, game, strings.Join(c.Invite, " "), options) // a code may be typed with spaces
	})
}

// networkCommands are the commands that find, reach and diagnose.
type networkCommands struct {
	Join   joinCommand   `cmd:"" help:"Join a match from the terminal."`
	List   listCommand   `cmd:"" help:"List the matches on the LAN, or on a tracker."`
	Doctor doctorCommand `cmd:"" help:"Say what this network allows, and what to do about it."`
}
