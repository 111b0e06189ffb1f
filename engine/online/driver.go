package online

import (
	"cmp"
	"context"
	"crypto/ed25519"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"github.com/peerfray/peerfray/engine"
	"github.com/peerfray/peerfray/engine/internal/core"
	"github.com/peerfray/peerfray/engine/internal/rules"
	"github.com/peerfray/peerfray/msgs"
	"github.com/peerfray/peerfray/transport"
	"github.com/peerfray/peerfray/transport/rtc"
	"github.com/peerfray/peerfray/transport/signal"
)

const (
	defaultRate = 30
	// maxBatch bounds the events taken in one step, so that a flood cannot delay beats.
	maxBatch = 256
)

// driver steps one peer on a goroutine of its own, and owns all that the peer uses.
type driver struct {
	handle  core.Handle
	match   *engine.Match
	options Options
	log     *slog.Logger
	began   time.Time
	keys    signal.Keys           // without the match's
	servers []transport.ICEServer // from the options
	lists   []*iceList            // likewise
	network *rtc.Network
	door    *door // nil in a browser

	ctx      context.Context // ends with the peer
	cancel   context.CancelFunc
	wake     chan struct{}
	ready    chan struct{} // closed when the peer has a seat and others can join through it
	done     chan struct{} // closed when everything is released
	workers  sync.WaitGroup
	download download // only the driver's goroutine touches it

	// The handle's lock guards the rest.
	trackers
	relays
	arrival
	offered   []transport.ICEServer // by the best tracker, or by a member who was met on relays
	relayOnly bool
}

// start runs a peer that joins target, or founds a match if that is nil. The context bounds
// only the search for a public address.
func start(ctx context.Context, game *engine.Game, target *invitation, options Options) (_ *driver, err error) {
	options.Log = cmp.Or(options.Log, slog.New(errorsOnly{}))
	if options.Identity == nil {
		options.Identity = engine.NewIdentity()
	}
	d := &driver{
		options: options, log: options.Log, keys: signal.Keys{Peer: engine.NewIdentity().Key(), Player: options.Identity.Key()},
		wake: make(chan struct{}, 1), ready: make(chan struct{}), done: make(chan struct{}),
	}
	d.ctx, d.cancel = context.WithCancel(context.Background())
	defer func() {
		if err != nil {
			d.release()
		}
	}()
	if err := d.openNetwork(ctx); err != nil {
		return nil, err
	}
	d.began, d.bidding = time.Now(), options.bid
	config := core.Config{
		Game: (*rules.Opaque)(game).Unwrap(), Key: d.keys.Player, Name: options.Name, Password: options.Password,
		Incarnation: uint64(d.began.UnixMicro()), Address: d.address(), Network: d.network, Log: d.log,
	}
	rand.Read(config.Seed[:])
	if d.relayOnly = options.RelayOnly; !d.relayOnly {
		config.Door = d.door.link()
	}
	if d.founder = target == nil; d.founder {
		options.Tracker = cmp.Or(options.Tracker, pageTracker())
		if config.Found, target, err = found(options, config.Door); err != nil {
			return nil, err
		}
	}
	config.Code, d.invited, d.searching = target.code, target.places(d.relayOnly), !d.founder && d.usesLAN()
	switch {
	case d.founder || d.searching || len(d.invited) > 0 || target.place != nil && options.Meet != nil:
	case target.place != nil:
		return nil, errNoRelaySupport
	default:
		return nil, fmt.Errorf("the code %s alone does not say where the match is: give a tracker, or the whole link", target.code)
	}
	if d.handle.Peer, err = core.New(config, d.Now()); err != nil {
		return nil, err
	}
	d.handle.Driver = d
	d.match = core.NewMatch(&d.handle).(*engine.Match)
	d.door.serve(d)
	d.openMeeting(target.place)
	for _, list := range d.lists {
		d.workers.Go(func() { d.keepFresh(list) })
	}
	if d.searching {
		d.workers.Go(func() { d.searchLAN(target.code) })
	}
	unwatch := watchPage(d)
	go func() {
		defer close(d.done)
		d.run()
		unwatch()
		d.release()
	}()
	return d, nil
}

func (d *driver) address() transport.Address {
	return signal.AddressOf(d.keys.Peer.Public().(ed25519.PublicKey))
}

func (d *driver) openNetwork(ctx context.Context) (err error) {
	for _, text := range d.options.ICEServers {
		if signal.IsICEList(text) {
			d.lists = append(d.lists, &iceList{url: text})
			continue
		}
		server, err := transport.ParseICEServer(text)
		if err != nil {
			return err
		}
		if !isComplete(server) {
			return fmt.Errorf("the TURN server %s needs credentials, as in turn:user:password@host:3478", server.Address)
		}
		d.servers = append(d.servers, server)
	}
	if d.door, err = openDoor(ctx, &d.options); err != nil {
		return err
	}
	d.network, err = rtc.New(rtc.Config{
		Address: d.address(), Bind: d.door.address(), Public: d.door.forwardedPort(), ICEServers: d.servers,
		Lag: d.options.Lag, Loss: d.options.Loss, Log: d.log,
	})
	if err == nil && d.options.RelayOnly {
		d.network.RelayOnly()
	}
	return err
}

func found(options Options, door string) (*msgs.Settings, *invitation, error) {
	settings := &msgs.Settings{
		Name:       msgs.CleanText(cmp.Or(options.Match.Name, options.Name), msgs.MaxName),
		MaxPlayers: cmp.Or(options.Match.MaxPlayers, msgs.MaxPlayers),
		Rate:       cmp.Or(options.Match.Rate, defaultRate),
		Unlisted:   options.Match.Unlisted,
		RelayOnly:  options.RelayOnly,

		SilenceLimit: options.Match.SilenceLimit,
		SeatHold:     options.Match.SeatHold,
		FillSeats:    options.Match.FillSeats,
		PassAdmin:    options.Match.PassAdmin,
	}
	place, err := newPlace(&options)
	switch {
	case err != nil:
		return nil, nil, err
	case options.Tracker != "":
		settings.Tracker, err = signal.ParseTracker(options.Tracker)
		return settings, &invitation{trackers: []string{settings.Tracker}, place: place}, err
	case options.RelayOnly:
		return nil, nil, errors.New("a relay-only match needs a tracker: nobody could reach it otherwise")
	case door == "" && place == nil:
		return nil, nil, errors.New("a browser needs a tracker or relays to host a match: nobody could reach it otherwise")
	}
	return settings, &invitation{place: place}, nil
}

func (d *driver) release() {
	d.cancel()
	if d.network != nil {
		d.network.Close()
	}
	d.workers.Wait()
	d.door.close()
}

func (d *driver) await(ctx context.Context) (*engine.Match, error) {
	select {
	case <-d.ready:
		return d.match, nil
	case <-d.done:
		_, err := d.handle.Peer.Closed()
		return nil, cmp.Or(err, error(msgs.ErrNotPlaying))
	case <-ctx.Done():
		d.match.Close()
		return nil, context.Cause(ctx)
	}
}

func (d *driver) run() {
	timer := time.NewTimer(0)
	defer timer.Stop()
	var (
		events []transport.Event
		load   load
	)
	for arrivals := d.network.Events(); ; {
		select {
		case event := <-arrivals:
			events = append(events, event)
		case <-d.wake:
		case <-timer.C:
		}
		// Everything that has arrived goes in before any timeout is judged.
		for len(events) < maxBatch && len(d.network.Events()) > 0 {
			events = append(events, <-d.network.Events())
		}
		began := d.Now()
		next, closed := d.step(events)
		if closed {
			return
		}
		d.reportProgress()
		for _, event := range events {
			d.network.Recycle(event) // the core keeps no part of a packet
		}
		clear(events)
		events = events[:0]
		now := d.Now()
		if arrivals = d.network.Events(); sharesThread {
			if rest := load.add(began, now); rest > 0 {
				arrivals, next = nil, now+rest // packets wait, and go in together
			}
		}
		timer.Reset(next - now)
	}
}

func (d *driver) step(events []transport.Event) (next time.Duration, closed bool) {
	d.handle.Lock()
	defer d.handle.Unlock()
	for _, event := range events {
		if event.Kind == transport.Signalling {
			d.sendSignal(event.To, event.Data)
		}
	}
	next = d.handle.Peer.Step(d.Now(), events...)
	if d.options.Progress != nil {
		d.download.now.arrived, d.download.now.size = d.handle.Peer.Download()
	}
	if closed, _ = d.handle.Peer.Closed(); !closed {
		links := d.handle.Peer.Mesh()
		links.Signalled(d.door.pace(links.Tight()))
		d.tendTrackers()
		if d.meeting != nil && !d.awaitsList() {
			next = min(next, d.meeting.Step())
		}
		next = min(next, d.roam())
	}
	return next, closed
}

func (d *driver) Now() time.Duration { return time.Since(d.began) }
func (d *driver) Wait()              { <-d.done }

func (d *driver) Wake() {
	select {
	case d.wake <- struct{}{}:
	default:
	}
}

// change runs under the handle's lock, and has the driver act on it.
func (d *driver) change(do func()) {
	d.handle.Lock()
	do()
	d.handle.Unlock()
	d.Wake()
}

// Invite prefers a tracker that serves the page, since that works from anywhere. Then comes this
// peer's own door, and then that of a member who is still there.
func (d *driver) Invite() string {
	d.handle.Lock()
	defer d.handle.Unlock()
	door, tracker, page := d.door.link(), d.settings().Tracker, false
	if s := d.workingTracker(); s != nil {
		tracker, page = s.url, s.offers != nil && s.offers.page
	}
	if page || d.relayOnly {
		door = ""
	} else if doors := d.liveDoors(); door == "" && len(doors) > 0 {
		door = doors[0]
	}
	invite := link(door, d.handle.Peer.Code(), tracker)
	if tracker != "" || d.place != nil {
		invite = cmp.Or(pageLink(d.handle.Peer.Code(), tracker), invite)
	}
	if d.place != nil {
		invite += placeMark + d.place.String()
	}
	return invite
}
