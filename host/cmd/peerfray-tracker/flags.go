package main

import (
	"errors"
	"fmt"
	"log/slog"
	"net/netip"
	"os"
	"path"
	"runtime/debug"
	"strconv"
	"strings"
	"time"

	"github.com/alecthomas/kong"

	"github.com/peerfray/peerfray/host/tracker"
	"github.com/peerfray/peerfray/transport/signal"
)

type command struct {
	Listen string   `default:":7460" placeholder:"ADDR" help:"Where to serve; port 0 picks one. The default is ${default}."`
	URL    []string `placeholder:"URL" help:"Where players reach this tracker, if not at its own IP address and port. In a cluster, give first the one that leads only here."`
	Web    string   `placeholder:"DIR" help:"Serve a game's files, with index.html at every match's code."`

	TLSCert string    `name:"tls-cert" placeholder:"FILE" group:"Access" help:"Serve https with this certificate chain. It is read again when it changes."`
	TLSKey  string    `name:"tls-key" placeholder:"FILE" group:"Access" help:"The certificate's key."`
	Proxy   []network `placeholder:"CIDR" group:"Access" help:"A reverse proxy, whose X-Forwarded-For is believed."`
	Origin  []string  `placeholder:"HOST" group:"Access" help:"Let only pages from here use the tracker, beside its own. It may hold *."`

	MaxMatches            int `default:"${matches}" placeholder:"N" group:"Limits" help:"Matches on this tracker; ${default} by default."`
	ConnectionsPerAddress int `default:"${connections}" placeholder:"N" group:"Limits" help:"Connections from one address; ${default} by default."`
	MatchesPerAddress     int `default:"${matches_each}" placeholder:"N" group:"Limits" help:"Matches from one address; ${default} by default."`
	RequestsPerAddress    int `default:"${requests}" placeholder:"N" group:"Limits" help:"Requests a second from one address; ${default} by default."`

	ICE iceFlags `embed:"" group:"STUN and TURN"`

	NATS         string `name:"nats" placeholder:"URL" group:"Cluster" help:"Share matches with other trackers through this NATS server, which needs JetStream."`
	NATSReplicas int    `name:"nats-replicas" placeholder:"N" group:"Cluster" help:"How many NATS servers keep the leases. The default is 3 in a cluster of nats-server 2.11 or later, and otherwise 1."`

	MetricsListen string        `placeholder:"ADDR" group:"Operation" help:"Serve /metrics here, and not to players."`
	Drain         time.Duration `default:"10s" placeholder:"DURATION" group:"Operation" help:"How long joins and relays may go on after SIGTERM; ${default} by default."`
	LogFormat     string        `default:"text" enum:"text,json" placeholder:"FORMAT" group:"Operation" help:"text or json."`
	Verbose       bool          `short:"v" group:"Operation" help:"Log refused clients too."`

	Version kong.VersionFlag `env:"-" help:"Print the version."`
}

const description = `Lists peerfray matches, passes signalling between their players, and helps them through routers.

Examples:

  peerfray-tracker                          on port 7460, with STUN
  peerfray-tracker --web site               also serve what peerfray export wrote
  peerfray-tracker --turn-ip 203.0.113.5    also relay, from this public address`

func version() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
}

func newParser(c *command) *kong.Kong {
	limits := tracker.DefaultLimits
	return kong.Must(c, kong.Name("peerfray-tracker"), kong.DefaultEnvars("PEERFRAY_TRACKER"),
		kong.Description(description),
		kong.Vars{
			"version": "peerfray-tracker " + version(),
			"matches": strconv.Itoa(limits.Matches), "connections": strconv.Itoa(limits.ConnectionsPerAddress),
			"matches_each": strconv.Itoa(limits.MatchesPerAddress), "requests": strconv.Itoa(limits.RequestsPerAddress),
		})
}

// maxLimit keeps the arithmetic on limits and rates from overflowing.
const maxLimit = 10_000_000

// maxReplicas is JetStream's limit.
const maxReplicas = 5

func checkLimits(limits map[string]int) error {
	for name, limit := range limits {
		if limit < 1 || limit > maxLimit {
			return fmt.Errorf("--%s must be 1 to %d", name, maxLimit)
		}
	}
	return nil
}

// Validate also puts the URLs in their standard form.
func (c *command) Validate() (err error) {
	for i, text := range c.URL {
		if c.URL[i], err = signal.ParseTracker(text); err != nil {
			return fmt.Errorf("--url: %w", err)
		}
	}
	for _, pattern := range c.Origin {
		if _, err := path.Match(pattern, ""); err != nil {
			return fmt.Errorf("--origin %q: %w", pattern, err)
		}
	}
	switch {
	case (c.TLSCert == "") != (c.TLSKey == ""):
		return errors.New("--tls-cert and --tls-key go together")
	case c.ICE.TURNTLS && c.TLSCert == "":
		return errors.New("--turn-tls needs --tls-cert and --tls-key")
	case c.ICE.TURNTLS && len(c.URL) > 0 && !strings.HasPrefix(c.URL[0], "https:"):
		return errors.New("--turn-tls is reached at the first --url, which must be https")
	case c.NATSReplicas < 0 || c.NATSReplicas > maxReplicas:
		return fmt.Errorf("--nats-replicas must be 1 to %d", maxReplicas)
	case c.Drain < 0:
		return errors.New("--drain cannot be negative")
	}
	return errors.Join(c.ICE.check(), checkLimits(map[string]int{
		"max-matches": c.MaxMatches, "connections-per-address": c.ConnectionsPerAddress,
		"matches-per-address": c.MatchesPerAddress, "requests-per-address": c.RequestsPerAddress,
	}))
}

func (c *command) logger() *slog.Logger {
	options := &slog.HandlerOptions{}
	if c.Verbose {
		options.Level = slog.LevelDebug
	}
	if c.LogFormat == "json" {
		return slog.New(slog.NewJSONHandler(os.Stderr, options))
	}
	return slog.New(slog.NewTextHandler(os.Stderr, options))
}

// network is a CIDR prefix, or one address.
type network struct{ prefix netip.Prefix }

func (n *network) UnmarshalText(text []byte) (err error) {
	written := strings.TrimSpace(string(text))
	if address, err := netip.ParseAddr(written); err == nil {
		written += "/" + strconv.Itoa(address.BitLen())
	}
	if n.prefix, err = netip.ParsePrefix(written); err != nil {
		return fmt.Errorf("%q is not an address or a network, such as 10.0.0.0/8", text)
	}
	return nil
}

func prefixes(networks []network) (list []netip.Prefix) {
	for _, n := range networks {
		list = append(list, n.prefix)
	}
	return list
}
