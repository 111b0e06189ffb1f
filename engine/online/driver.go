package online

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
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
	token   string
	network *rtc.Network
	door    *door // nil in a browser

	ctx     context.Context // ends with the peer
	cancel  context.CancelFunc
	wake    chan struct{}
	ready   chan struct{} // closed when the peer has a seat and others can join through it
	done    chan struct{} // closed when everything is released
	workers sync.WaitGroup

	trackers // guarded by the handle
}

// start runs a peer that joins target, or founds a match if that is nil.
func start(game *engine.Game, target *invitation, options Options) (_ *driver, err error) {
	d := &driver{
		options: options, log: cmp.Or(options.Log, slog.New(slog.DiscardHandler)),
		began: time.Now(), token: rand.Text(),
		wake: make(chan struct{}, 1), ready: make(chan struct{}), done: make(chan struct{}),
	}
	d.ctx, d.cancel = context.WithCancel(context.Background())
	defer func() {
		if err != nil {
			d.release()
		}
	}()
	if options.Identity == nil {
		options.Identity = engine.NewIdentity()
	}
	config := core.Config{
		Game: (*rules.Opaque)(game).Unwrap(), Key: options.Identity.Key(), Name: options.Name, Password: options.Password,
		Incarnation: uint64(d.began.UnixMicro()), Address: signal.AddressOf(d.token), Log: d.log,
	}
	rand.Read(config.Seed[:])
	if d.door, err = openDoor(options); err != nil {
		return nil, err
	}
	config.Door = d.door.link()
	if target == nil {
		if config.Found, target, err = found(options, config.Door); err != nil {
			return nil, err
		}
	}
	d.network, err = rtc.New(rtc.Config{
		Address: config.Address, Bind: d.door.address(), ICEServers: options.ICEServers,
		Lag: options.Lag, Loss: options.Loss, Log: d.log,
	})
	if err != nil {
		return nil, err
	}
	config.Code, config.Network = target.code, d.network
	if d.handle.Peer, err = core.New(config, d.Now()); err != nil {
		return nil, err
	}
	d.handle.Driver, d.invited, d.founder = d, target.trackers, config.Found != nil
	d.match = engine.Attach(&d.handle)
	d.door.serve(d.handle.Peer.Code(), options)
	unwatch := watchPage(d)
	go func() {
		defer close(d.done)
		d.run()
		unwatch()
		d.release()
	}()
	return d, nil
}

func found(options Options, door string) (*msgs.Settings, *invitation, error) {
	settings := &msgs.Settings{
		Name:       msgs.CleanText(cmp.Or(options.Match.Name, options.Name), msgs.MaxName),
		MaxPlayers: cmp.Or(options.Match.MaxPlayers, msgs.MaxPlayers),
		Rate:       cmp.Or(options.Match.Rate, defaultRate),
	}
	if options.Tracker == "" {
		if door == "" {
			return nil, nil, errors.New("a browser needs a tracker to host a match: nobody could reach it otherwise")
		}
		return settings, &invitation{}, nil
	}
	var err error
	settings.Tracker, err = signal.ParseTracker(options.Tracker)
	return settings, &invitation{trackers: []string{settings.Tracker}}, err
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
	var events []transport.Event
	for {
		select {
		case event := <-d.network.Events():
			events = append(events, event)
		case <-d.wake:
		case <-timer.C:
		}
		// Everything that has arrived goes in before any timeout is judged.
		for len(events) < maxBatch && len(d.network.Events()) > 0 {
			events = append(events, <-d.network.Events())
		}
		next, closed := d.step(events)
		if closed {
			return
		}
		clear(events)
		events = events[:0]
		timer.Reset(next - d.Now())
	}
}

func (d *driver) step(events []transport.Event) (next time.Duration, closed bool) {
	d.handle.Lock()
	defer d.handle.Unlock()
	for _, event := range events {
		if event.Kind == transport.Signalling {
			d.signalThroughTrackers(event.To, event.Data)
		}
	}
	next = d.handle.Peer.Step(d.Now(), events...)
	if closed, _ = d.handle.Peer.Closed(); !closed {
		d.tendTrackers()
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

// Invite prefers this peer's own door, and then that of a member who is still there.
func (d *driver) Invite() string {
	d.handle.Lock()
	defer d.handle.Unlock()
	roster, door := &d.handle.Peer.Replica().Ledger().Roster, d.door.link()
	for m := range roster.Present {
		s := d.handle.Peer.Mesh().Session(m.Contact.Player)
		if parsed, err := signal.ParseTracker(m.Door); door == "" && err == nil && s != nil && s.Up() {
			door = parsed
		}
	}
	if door == "" && roster.Settings.Tracker == "" {
		return string(d.handle.Peer.Code())
	}
	return link(door, d.handle.Peer.Code(), roster.Settings.Tracker)
}
