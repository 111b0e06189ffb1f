package tracker

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"path"
	"slices"
	"strings"

	"github.com/coder/websocket"
	"golang.org/x/time/rate"

	"github.com/peerfray/peerfray/transport/signal"
)

// source is what one address uses of the tracker. The tracker's mutex guards it.
type source struct {
	address              netip.Addr
	requests             *rate.Limiter
	connections, matches int
}

var errDraining = errors.New("the tracker is stopping")

func (t *Tracker) serveHealth(w http.ResponseWriter, _ *http.Request) {
	err := t.options.Store.Err()
	t.mutex.Lock()
	if t.draining {
		err = errDraining
	}
	t.mutex.Unlock()
	if err != nil {
		http.Error(w, err.Error(), http.StatusServiceUnavailable)
		return
	}
	_, _ = w.Write([]byte("ok\n")) // the client has gone
}

func (t *Tracker) serveList(w http.ResponseWriter, r *http.Request) {
	if !t.admit(w, r, nil) {
		return
	}
	w.Header().Set("Access-Control-Allow-Origin", "*") // admit has judged the origin
	w.Header().Set("Cache-Control", "no-store")
	query, err := signal.ParseQuery(r.URL.Query())
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("X-Content-Type-Options", "nosniff")
	_ = json.NewEncoder(w).Encode(t.options.Store.List(query)) // the client has gone
}

func (t *Tracker) serveSocket(w http.ResponseWriter, r *http.Request) {
	c := t.newClient(r)
	if !t.admit(w, r, c) {
		c.cancel()
		return
	}
	socket, err := websocket.Accept(w, r, &websocket.AcceptOptions{InsecureSkipVerify: true}) // admit has judged the origin
	if err != nil {
		t.forget(c) // Accept has answered
		return
	}
	// Returning frees the request and the server's deep stack, which a connection that lasts
	// for hours would otherwise keep.
	go t.serve(c, socket)
}

// admit counts a request, and the connection that it opens if c is set. It answers those that
// it refuses.
func (t *Tracker) admit(w http.ResponseWriter, r *http.Request, c *client) bool {
	address := t.clientAddress(r)
	status, err := http.StatusForbidden, t.checkOrigin(r)
	if err == nil {
		status, err = t.charge(address, c)
	}
	if err != nil {
		t.counts.refusals.Add(1)
		t.options.Log.Debug("request refused", "from", address, "reason", err)
		http.Error(w, err.Error(), status)
	}
	return err == nil
}

func (t *Tracker) charge(address netip.Addr, c *client) (status int, err error) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	s, limits := t.sources[address], t.options.Limits
	if s == nil {
		if len(t.sources) >= maxSources {
			return http.StatusServiceUnavailable, errors.New("the tracker is overloaded")
		}
		s = &source{address: address, requests: rate.NewLimiter(rate.Limit(limits.RequestsPerAddress), requestBurst*limits.RequestsPerAddress)}
		t.sources[address] = s
	}
	switch {
	case !s.requests.Allow():
		return http.StatusTooManyRequests, fmt.Errorf("one address may make %d requests a second", limits.RequestsPerAddress)
	case c == nil:
	case t.draining:
		return http.StatusServiceUnavailable, errDraining
	case s.connections >= limits.ConnectionsPerAddress:
		return http.StatusTooManyRequests, fmt.Errorf("one address may have %d connections", limits.ConnectionsPerAddress)
	default:
		s.connections++
		c.source, t.clients[c] = s, struct{}{}
		t.serving.Add(1)
	}
	return http.StatusOK, nil
}

// clientAddress reads X-Forwarded-For from the right, as far as trusted proxies wrote it.
func (t *Tracker) clientAddress(r *http.Request) netip.Addr {
	remote, _ := netip.ParseAddrPort(r.RemoteAddr) // all who have none count as one
	address := remote.Addr().Unmap()
	for _, hop := range slices.Backward(strings.Split(strings.Join(r.Header.Values("X-Forwarded-For"), ","), ",")) {
		named, err := parseHop(hop)
		if err != nil || !slices.ContainsFunc(t.options.Proxies, func(p netip.Prefix) bool { return p.Contains(address) }) {
			break
		}
		address = named.Unmap()
	}
	if address.Is6() {
		const subscriberBits = 64
		return netip.PrefixFrom(address, subscriberBits).Masked().Addr()
	}
	return address
}

// parseHop reads an address as proxies write one: some add the client's port, or brackets.
func parseHop(hop string) (netip.Addr, error) {
	hop = strings.TrimSpace(hop)
	if endpoint, err := netip.ParseAddrPort(hop); err == nil {
		return endpoint.Addr(), nil
	}
	return netip.ParseAddr(strings.Trim(hop, "[]"))
}

// checkOrigin keeps other sites' pages from using the tracker. It is no defence against
// programs, which send any origin or none.
func (t *Tracker) checkOrigin(r *http.Request) error {
	origin := r.Header.Get("Origin")
	if origin == "" || len(t.options.Origins) == 0 {
		return nil
	}
	if u, err := url.Parse(strings.ToLower(origin)); err == nil && (strings.EqualFold(u.Host, r.Host) ||
		slices.ContainsFunc(t.options.Origins, func(pattern string) bool {
			pattern = strings.TrimSuffix(strings.ToLower(pattern), "/")
			byHost, _ := path.Match(pattern, u.Host) // a bad pattern matches nothing
			whole, _ := path.Match(pattern, u.Scheme+"://"+u.Host)
			return byHost || whole
		})) {
		return nil
	}
	return errors.New("pages from this origin may not use the tracker")
}

// isOwnURL reports whether a client that dialled a URL meant this tracker. The Host header
// cannot say: another tracker that passes a challenge on chooses that itself. A loopback
// address is always accepted, since only a program on the client's own machine can be there.
func (t *Tracker) isOwnURL(dialled string, local net.Addr) bool {
	host, port := endpointOf(dialled)
	return host != "" && (signal.IsLoopback(host) || local != nil && net.JoinHostPort(host, port) == local.String() ||
		slices.ContainsFunc(t.options.URLs, func(own string) bool {
			ownHost, ownPort := endpointOf(own)
			return host == ownHost && port == ownPort
		}))
}

func endpointOf(tracker string) (host, port string) {
	u, err := url.Parse(tracker)
	if err != nil {
		return "", ""
	}
	return strings.ToLower(u.Hostname()), cmp.Or(u.Port(), map[string]string{"http": "80", "https": "443"}[u.Scheme])
}
