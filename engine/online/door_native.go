//go:build !js

package online

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"slices"
	"sync"
	"syscall"
	"time"

	"github.com/peerfray/peerfray/host/tracker"
	"github.com/peerfray/peerfray/msgs"
	"github.com/peerfray/peerfray/transport"
	"github.com/peerfray/peerfray/transport/lan"
)

const (
	// portsTried leaves room for a whole match on one machine, twice.
	portsTried   = 2 * msgs.MaxPlayers
	inheritEvery = 200 * time.Millisecond
	headerTime   = 10 * time.Second
	idleTime     = time.Minute
)

// door is a native peer's HTTP server.
type door struct {
	listener *pacedListener
	bound    netip.AddrPort
	public   string

	forwarded  netip.AddrPort  // where the internet reaches it, if it does
	forwarding *lan.Forwarding // nil without UPnP

	server  *http.Server
	tracker *tracker.Tracker
	closing chan struct{}
	serving sync.WaitGroup
}

func openDoor(ctx context.Context, options *Options) (*door, error) {
	listener, err := listen(options.Listen)
	if err != nil {
		return nil, err
	}
	d := &door{listener: newPacedListener(listener), bound: listener.Addr().(*net.TCPAddr).AddrPort(), closing: make(chan struct{})}
	d.public = d.linkAt(lanAddress())
	if err := d.goPublic(ctx, options); err != nil {
		d.close()
		return nil, err
	}
	return d, nil
}

func listen(address string) (net.Listener, error) {
	if address != "" {
		listener, err := net.Listen("tcp", address)
		if errors.Is(err, syscall.EADDRINUSE) {
			return nil, fmt.Errorf("cannot listen on %s: %w; choose another port, or 0 for any", address, syscall.EADDRINUSE)
		} else if err != nil {
			return nil, fmt.Errorf("cannot listen on %s: %w", address, err)
		}
		return listener, nil
	}
	for port := DefaultPort; port < DefaultPort+portsTried; port++ {
		if listener, err := net.Listen("tcp", fmt.Sprintf(":%d", port)); err == nil {
			return listener, nil
		}
	}
	return listen(":0")
}

var loopback = netip.AddrFrom4([4]byte{127, 0, 0, 1})

// lanAddress is the address that other machines most likely reach this one at.
func lanAddress() netip.Addr {
	if networks := lan.Networks(); len(networks) > 0 {
		return networks[0].Prefix.Addr()
	}
	return loopback
}

// moveTo gives the door's link the machine's new address. It needs the handle's lock held.
func (d *door) moveTo(address netip.Addr) {
	if !d.forwarded.IsValid() {
		d.public = d.linkAt(address)
	}
}

// linkAt returns the door's URL, at the given address if it listens on all.
func (d *door) linkAt(address netip.Addr) string {
	if !d.bound.Addr().IsUnspecified() {
		address = d.bound.Addr().Unmap()
	}
	return "http://" + netip.AddrPortFrom(address, d.bound.Port()).String()
}

func (d *door) link() string        { return d.public }
func (d *door) localLink() string   { return d.linkAt(loopback) }
func (d *door) address() netip.Addr { return d.bound.Addr() }

func (d *door) forwardedPort() netip.AddrPort { return d.forwarded }

// pace says whether the owner's uplink is full, and returns the bytes that have been paced since the last call.
func (d *door) pace(tight bool) (sent int) {
	d.listener.tight.Store(tight)
	return int(d.listener.unpaid.Swap(0))
}

// serve offers guests this peer's STUN servers, but not its TURN credentials.
func (d *door) serve(owner *driver) {
	options, stun := &owner.options, slices.DeleteFunc(slices.Clone(owner.servers), transport.ICEServer.Relays)
	if d.forwarded.IsValid() {
		stun = append(stun, transport.ICEServer{Scheme: "stun", Address: d.forwarded.String()})
	}
	d.tracker = tracker.New(tracker.Options{
		Door: &tracker.Door{Code: owner.handle.Peer.Code(), Owner: owner.address()}, URLs: []string{d.public}, Page: options.Page,
		ICEServers: func(msgs.Code, transport.Address, string) []transport.ICEServer { return stun },
	})
	d.server = &http.Server{Handler: d.tracker, ReadHeaderTimeout: headerTime, IdleTimeout: idleTime, ConnState: paceSignalling}
	d.serving.Go(func() { _ = d.server.Serve(d.listener) }) // it ends when the door closes
	if options.Inherit != "" {
		d.serving.Go(func() { d.inherit(options.Inherit) })
	}
}

func (d *door) inherit(address string) {
	for {
		select {
		case <-time.After(inheritEvery):
		case <-d.closing:
			return
		}
		if listener, err := net.Listen("tcp", address); err == nil {
			_ = d.server.Serve(listener) // it ends when the door closes
			return
		}
	}
}

func (d *door) close() {
	if d == nil {
		return
	}
	close(d.closing)
	if d.server != nil {
		_ = d.server.Close()
		d.tracker.Close()
	}
	_ = d.listener.Close() // Serve may have done so already
	d.serving.Wait()
	d.forwarding.Close()
}

// watchPage has no page to watch.
func watchPage(*driver) (stop func()) { return func() {} }

// Handler is [http.Handler], except in a browser. That serves nothing, and is spared net/http.
type Handler = http.Handler
