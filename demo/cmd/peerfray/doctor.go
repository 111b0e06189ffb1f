//go:build !js

package main

import (
	"context"
	"crypto/ed25519"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/peerfray/peerfray/engine"
	"github.com/peerfray/peerfray/engine/online/nostr"
	"github.com/peerfray/peerfray/msgs"
	"github.com/peerfray/peerfray/transport"
	"github.com/peerfray/peerfray/transport/lan"
	"github.com/peerfray/peerfray/transport/signal"
)

// multicastTime lets a search ask four times.
const multicastTime = time.Second

type doctorCommand struct {
	Tracker  string   `placeholder:"URL" help:"A tracker to try, with the STUN and TURN servers that it offers."`
	Meet     []string `sep:"none" placeholder:"URL" help:"A Nostr relay to try, as wss://host."`
	Internet bool     `help:"Try the built-in list of public Nostr relays and STUN servers."`
	STUN     []string `name:"stun" placeholder:"URL" help:"A STUN server to try, as stun:host:3478."`
	TURN     []string `name:"turn" placeholder:"URL" help:"A TURN server to try, as turn:user:password@host:3478; or an https URL that gives JSON with iceServers."`
	JSON     bool     `name:"json" help:"Print one JSON object a line."`

	servers []transport.ICEServer
	lists   []string
}

type verdict string

const (
	good    verdict = "ok"
	limited verdict = "warn" // play works, but not in every way
	broken  verdict = "fail" // something that was named does not work
	untried verdict = "skip"
)

type finding struct {
	Check   string  `json:"check"`
	Verdict verdict `json:"verdict"`
	Detail  string  `json:"detail"`
	Remedy  string  `json:"remedy,omitempty"`
}

// Validate also reads the URLs.
func (c *doctorCommand) Validate() (err error) {
	c.servers, c.lists = nil, nil
	urls := slices.Concat(c.STUN, c.TURN)
	if c.Internet {
		urls = append(urls, nostr.PublicSTUN()...)
	}
	for _, text := range urls {
		if signal.IsICEList(text) {
			c.lists = append(c.lists, text)
			continue
		}
		server, err := transport.ParseICEServer(text)
		if err != nil {
			return err
		}
		c.servers = append(c.servers, server)
	}
	if c.Tracker != "" {
		c.Tracker, err = signal.ParseTracker(c.Tracker)
	}
	return err
}

func (c *doctorCommand) Run(ctx context.Context) error {
	var multicast finding
	var listening sync.WaitGroup
	listening.Go(func() { multicast = checkMulticast(ctx) })
	var relays []finding
	listening.Go(func() { relays = checkMeeting(ctx, c.relays()) })
	visit, offered, leave := checkTracker(ctx, c.Tracker)
	unfetched, listed := fetchLists(ctx, c.lists)
	ice := checkICE(ctx, slices.Concat(c.servers, listed, offered))
	leave()
	listening.Wait()
	if ctx.Err() != nil {
		return nil // the player changed its mind
	}

	var failed []string
	for _, f := range slices.Concat([]finding{checkInterfaces(), multicast, visit}, relays, unfetched, ice) {
		if err := c.show(f); err != nil {
			return err
		}
		if f.Verdict == broken {
			failed = append(failed, f.Check)
		}
	}
	if len(failed) > 0 {
		return errors.New("these checks failed: " + strings.Join(slices.Compact(failed), ", "))
	}
	return nil
}

func (c *doctorCommand) relays() []string {
	if c.Internet {
		return slices.Concat(c.Meet, nostr.PublicRelays())
	}
	return c.Meet
}

func (c *doctorCommand) show(f finding) error {
	const longest = 400
	if f.Detail = msgs.CleanText(f.Detail, longest); c.JSON { // servers chose some of the words
		return json.NewEncoder(os.Stdout).Encode(f)
	}
	fmt.Printf("%-4s  %-10s  %s\n", f.Verdict, f.Check, f.Detail)
	if f.Remedy != "" {
		fmt.Printf("%18s%s\n", "", f.Remedy)
	}
	return nil
}

func checkInterfaces() finding {
	var names []string
	for _, i := range lan.Networks() {
		names = append(names, i.Name+" "+i.Prefix.String())
	}
	switch len(names) {
	case 0:
		return finding{"interfaces", limited, "there is no network", "Connect to one. Until then, only programs on this machine can play together."}
	case 1:
		return finding{"interfaces", good, names[0], ""}
	}
	return finding{"interfaces", good, strings.Join(names, ", "), "Invites name the first. If the players are on another, give its address with --listen."}
}

// checkMulticast advertises a door that leads nowhere, and looks for it and for real ones.
func checkMulticast(ctx context.Context) finding {
	const remedy = "Allow UDP port 5353, and turn off client isolation on the access point. Links and host:port work without."
	placeholder, err := net.Listen("tcp4", ":0")
	if err != nil {
		return finding{"multicast", limited, err.Error(), remedy}
	}
	own := placeholder.Addr().(*net.TCPAddr).AddrPort()
	defer placeholder.Close()
	advert, err := lan.Advertise(own, "doctor")
	if err != nil {
		return finding{"multicast", limited, err.Error(), remedy}
	}
	defer advert.Close()

	ctx, cancel := context.WithTimeout(ctx, multicastTime)
	defer cancel()
	heardSelf, others := false, 0
	err = lan.Search(ctx, netip.Addr{}, "", func(door netip.AddrPort) {
		if isElsewhere(door.Addr().String()) {
			others++
		} else {
			heardSelf = true
		}
	})
	switch {
	case err != nil:
		return finding{"multicast", limited, err.Error(), remedy}
	case !heardSelf:
		return finding{"multicast", limited, "this machine does not hear its own mDNS, so its matches will not be listed", remedy}
	case others == 0:
		return finding{"multicast", good, "mDNS works on this machine; no peer on another answered", "If one is running, the network drops multicast: use its link."}
	}
	return finding{"multicast", good, fmt.Sprintf("mDNS works; addresses heard on other machines: %d", others), ""}
}

// checkTracker enters a match of its own, which it never lists, since only a live match gets TURN
// credentials. They work until leave is called.
func checkTracker(ctx context.Context, tracker string) (_ finding, offered []transport.ICEServer, leave func()) {
	if tracker == "" {
		return finding{"tracker", untried, "none was given", "A LAN needs none. For the internet, host with --internet, --meet, --tracker, --upnp or --public."}, nil, func() {}
	}
	began := time.Now()
	conn, err := signal.Dial(ctx, tracker)
	if err != nil {
		return finding{"tracker", broken, err.Error(), "Check the address, that peerfray-tracker runs there, and that any proxy passes WebSockets."}, nil, func() {}
	}
	ctx, cancel := context.WithTimeout(ctx, signal.AnswerTime)
	defer cancel()
	key := engine.NewIdentity().Key()
	var answer signal.Packet
	enter := conn.Challenge.Answer(msgs.CodeOf(key.Public().(ed25519.PublicKey)), signal.Keys{Peer: key, Match: key, Player: key})
	for err = conn.Send(ctx, signal.Packet{Enter: enter}); err == nil && answer.Welcome == nil; {
		answer, err = conn.Receive(ctx)
	}
	if errors.Is(err, msgs.ErrUnknownCode) {
		return finding{"tracker", limited, tracker + " is a player's door, for one match", "Join that match by this address. Hosting needs a peerfray-tracker."}, nil, conn.Close
	} else if err != nil {
		return finding{"tracker", broken, "it will not take a match: " + err.Error(), "Pass this on to whoever runs it."}, nil, conn.Close
	}
	for _, text := range answer.Welcome.ICEServers {
		if server, err := transport.ParseICEServer(text); err == nil && len(offered) < signal.MaxServers {
			offered = append(offered, server)
		}
	}
	return finding{"tracker", good, fmt.Sprintf("%s took a match in %d ms", tracker, time.Since(began).Milliseconds()), ""}, offered, conn.Close
}

func fetchLists(ctx context.Context, urls []string) (failures []finding, servers []transport.ICEServer) {
	for _, url := range urls {
		list, err := signal.FetchICEList(ctx, url)
		if servers = append(servers, list.Servers...); err != nil {
			failures = append(failures, finding{"turn", broken, err.Error(), "The URL must answer a GET with JSON that holds iceServers."})
		}
	}
	return failures, servers
}

// checkMeeting has each Nostr relay pass one event on. A match needs only one that does.
func checkMeeting(ctx context.Context, relays []string) []finding {
	findings := make([]finding, len(relays))
	var checking sync.WaitGroup
	for i, relay := range relays {
		checking.Go(func() {
			began := time.Now()
			if err := nostr.Check(ctx, relay); err != nil {
				findings[i] = finding{"meet", broken, err.Error(), "Check the address, or give another relay with --meet."}
			} else {
				findings[i] = finding{"meet", good, fmt.Sprintf("%s passed an event on in %d ms", relay, time.Since(began).Milliseconds()), ""}
			}
		})
	}
	checking.Wait()
	anyWorks := slices.ContainsFunc(findings, func(f finding) bool { return f.Verdict == good })
	for i := range findings {
		if anyWorks && findings[i].Verdict == broken {
			findings[i].Verdict, findings[i].Remedy = limited, "Players will meet on the relays that work."
		}
	}
	return findings
}
