package transport

import (
	"cmp"
	"fmt"
	"net"
	"net/netip"
	"net/url"
	"strconv"
	"strings"
)

// ICEServer is a STUN or TURN server.
type ICEServer struct {
	Scheme  string // stun, stuns, turn or turns
	Address string // host:port
	// TCP says how a TURN server is reached. What it relays is always UDP.
	TCP                bool
	Username, Password string
}

var icePorts = map[string]string{"stun": "3478", "turn": "3478", "stuns": "5349", "turns": "5349"}

// ParseICEServer reads a URL such as stun:host:3478 or turn:user:password@host:3478?transport=tcp.
// It is strict, because one URL that a browser dislikes stops it from making any link. Its
// errors never hold the password.
func ParseICEServer(text string) (ICEServer, error) {
	scheme, rest, _ := strings.Cut(strings.TrimSpace(text), ":")
	u, err := url.Parse(scheme + "://" + strings.TrimPrefix(rest, "//"))
	if err != nil || icePorts[u.Scheme] == "" || !isHost(u.Hostname()) || strings.Trim(u.Path, "/") != "" {
		return ICEServer{}, fmt.Errorf("%q is not an ICE server, such as stun:host:3478 or turn:user:password@host:3478",
			text[strings.LastIndex(text, "@")+1:])
	}
	port := cmp.Or(u.Port(), icePorts[u.Scheme])
	if number, err := strconv.ParseUint(port, 10, 16); err != nil || number == 0 {
		return ICEServer{}, fmt.Errorf("the ICE server %s has a port out of range", u.Host)
	}
	server := ICEServer{Scheme: u.Scheme, Address: net.JoinHostPort(u.Hostname(), port)}
	if !server.Relays() {
		return server, nil
	}
	switch u.RawQuery {
	case "":
		server.TCP = u.Scheme == "turns"
	case "transport=udp", "transport=tcp":
		server.TCP = u.RawQuery == "transport=tcp"
	default:
		return ICEServer{}, fmt.Errorf("the TURN server %s takes ?transport=udp or ?transport=tcp, and nothing else", u.Host)
	}
	server.Username = u.User.Username()
	server.Password, _ = u.User.Password()
	return server, nil
}

func isHost(text string) bool {
	if address, err := netip.ParseAddr(text); err == nil {
		return address.Zone() == ""
	}
	return text != "" && strings.Trim(strings.ToLower(text), "abcdefghijklmnopqrstuvwxyz0123456789.-_") == ""
}

// Relays reports whether it is a TURN server.
func (s ICEServer) Relays() bool { return strings.HasPrefix(s.Scheme, "turn") }

// String returns the URL without credentials, as WebRTC takes it.
func (s ICEServer) String() string {
	switch {
	case !s.Relays():
		return s.Scheme + ":" + s.Address
	case s.TCP:
		return s.Scheme + ":" + s.Address + "?transport=tcp"
	}
	return s.Scheme + ":" + s.Address + "?transport=udp"
}

// WithCredentials returns the URL that [ParseICEServer] would turn back into s.
func (s ICEServer) WithCredentials() string {
	if s.Username == "" && s.Password == "" {
		return s.String()
	}
	return strings.Replace(s.String(), ":", ":"+url.UserPassword(s.Username, s.Password).String()+"@", 1)
}
