// Command peerfray-tracker lists peerfray matches, passes signalling between their players, and
// serves STUN and TURN. Matches play on without it; only joining and relayed links need it.
package main

import (
	"context"
	"crypto/tls"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"net/netip"
	"os"
	"os/signal"
	"strings"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/peerfray/peerfray/host/tracker"
	"github.com/peerfray/peerfray/host/tracker/natsstore"
	"github.com/peerfray/peerfray/msgs"
)

const (
	exitFailed = 1
	exitUsage  = 2

	// A request has no body, and only headers to send.
	requestTime = 10 * time.Second
	maxHeader   = 16 << 10
	// responseTime lets a game's WebAssembly reach a slow phone.
	responseTime = 5 * time.Minute
	idleTime     = time.Minute
	drainCheck   = 50 * time.Millisecond
	// warmUp outlasts the three seconds between a member's attempts to dial a tracker that it has lost.
	warmUp = 4 * time.Second
)

func main() {
	var c command
	parser := newParser(&c)
	if _, err := parser.Parse(os.Args[1:]); err != nil {
		parser.Errorf("%v", err)
		os.Exit(exitUsage)
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second signal kills
	if err := c.run(ctx, c.logger()); err != nil {
		parser.Errorf("%v", err)
		os.Exit(exitFailed)
	}
}

func (c *command) run(ctx context.Context, log *slog.Logger) error {
	listener, url, err := c.listen(log)
	if err != nil {
		return err
	}
	defer listener.Close()
	bound := listener.Addr().(*net.TCPAddr).AddrPort()
	options := tracker.Options{
		URLs: c.URL, Origins: c.Origin, Proxies: prefixes(c.Proxy), RenewEvery: c.ICE.renewEvery(), WarmUp: warmUp, Log: log,
		Limits: tracker.Limits{
			Matches: c.MaxMatches, ConnectionsPerAddress: c.ConnectionsPerAddress,
			MatchesPerAddress: c.MatchesPerAddress, RequestsPerAddress: c.RequestsPerAddress,
		},
	}
	if len(c.URL) == 0 {
		options.URLs = presumedURLs(url, bound)
	}
	if c.Web != "" {
		if options.Page, err = newSite(c.Web); err != nil {
			return err
		}
	}
	if c.NATS != "" {
		shared, err := natsstore.Open(c.NATS, c.NATSReplicas, log)
		if err != nil {
			return err
		}
		defer shared.Close()
		if options.Store = shared; len(c.URL) == 0 && bound.Addr().IsUnspecified() {
			log.Warn("without --url, other trackers send their players here by this machine's name")
		}
	}

	var secure net.Listener
	if c.ICE.TURNTLS {
		listener, secure = sharePort(listener)
	}
	// The tracker and the TURN server each need the other.
	var started atomic.Pointer[tracker.Tracker]
	ice, err := c.ICE.start(bound, secure, c.URL, func(code msgs.Code) bool { return started.Load() != nil && started.Load().Live(code) }, log)
	if err != nil {
		return err
	}
	defer ice.close()
	options.ICEServers = ice.serversFor
	matches := tracker.New(options)
	defer matches.Close()
	started.Store(matches)
	return c.serve(ctx, listener, url, figures{matches, ice.own}, log)
}

// presumedURLs let a tracker on a LAN be dialled by its machine's name.
func presumedURLs(url string, bound netip.AddrPort) (urls []string) {
	if !bound.Addr().IsUnspecified() {
		urls = []string{url}
	}
	if name, err := os.Hostname(); err == nil {
		scheme, _, _ := strings.Cut(url, ":")
		for _, suffix := range []string{"", ".local"} {
			urls = append(urls, fmt.Sprintf("%s://%s%s:%d", scheme, name, suffix, bound.Port()))
		}
	}
	return urls
}

func (c *command) listen(log *slog.Logger) (listener net.Listener, url string, err error) {
	if listener, err = net.Listen("tcp", c.Listen); err != nil {
		return nil, "", fmt.Errorf("cannot listen on %s: %w", c.Listen, err)
	}
	if c.TLSCert == "" {
		return listener, "http://" + listener.Addr().String(), nil
	}
	files := &certificate{chainFile: c.TLSCert, keyFile: c.TLSKey, log: log}
	if err := files.load(); err != nil {
		_ = listener.Close()
		return nil, "", err
	}
	return tls.NewListener(listener, &tls.Config{GetCertificate: files.get}), "https://" + listener.Addr().String(), nil
}

// serve returns when ctx has ended and the tracker has drained.
func (c *command) serve(ctx context.Context, listener net.Listener, url string, f figures, log *slog.Logger) error {
	public, private := http.NewServeMux(), http.NewServeMux()
	public.Handle("/", f.tracker)
	routes := map[net.Listener]http.Handler{listener: public}
	if c.MetricsListen == "" {
		private = public
	} else {
		listener, err := net.Listen("tcp", c.MetricsListen)
		if err != nil {
			return fmt.Errorf("cannot serve metrics on %s: %w", c.MetricsListen, err)
		}
		routes[listener] = private
		log.Info("serving metrics", "address", listener.Addr().String())
	}
	private.Handle("GET /metrics", f.handler())

	failed := make(chan error, len(routes))
	for listener, handler := range routes {
		server := &http.Server{
			Handler: handler, ReadTimeout: requestTime, WriteTimeout: responseTime, IdleTimeout: idleTime,
			MaxHeaderBytes: maxHeader, ErrorLog: slog.NewLogLogger(log.Handler(), slog.LevelDebug),
		}
		defer server.Close() //nolint:errcheck // the program is ending
		go func() { failed <- server.Serve(listener) }()
	}
	log.Info("listening", "url", url)
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}

	f.tracker.Drain()
	log.Info("draining", "at_most", c.Drain.String())
	for end := time.Now().Add(c.Drain); time.Now().Before(end) && f.tracker.Stats().Newcomers+f.relay.Stats().Relays > 0; {
		time.Sleep(drainCheck)
	}
	log.Info("stopped")
	return nil
}
