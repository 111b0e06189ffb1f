// Package meeting lets peers exchange their first signalling on public relays, which pass every
// message to all who listen and are somebody's gift. So members only listen. A peer that needs a link
// knocks, one member makes it an offer, and it answers. That is three messages.
//
// The package knows nothing of a relay's own protocol: that is a [Board]'s business.
package meeting

import (
	"crypto/rand"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/peerfray/peerfray/msgs"
)

const (
	// MaxRelays bounds the connections that an invite can make a peer open.
	MaxRelays = 8
	// maxRelayURL keeps an invite short enough to paste.
	maxRelayURL = 200
	// A secret is what rand.Text makes: 130 bits. A code has only 39, which a relay could guess.
	secretAlphabet = "ABCDEFGHIJKLMNOPQRSTUVWXYZ234567"
	secretLength   = 26

	usualScheme = "wss://"
)

// Place is where one match meets. Whoever has it can read and write there, and nobody else can.
type Place struct {
	Relays []string
	Secret string
}

// NewPlace returns a place on relays, with a new secret.
func NewPlace(relays []string) (*Place, error) {
	p := &Place{Secret: rand.Text()[:secretLength]}
	return p, p.addRelays(relays)
}

// ParsePlace reads what [Place.String] wrote.
func ParsePlace(text string) (*Place, error) {
	parts := strings.Split(text, ",")
	relays, p := parts[:len(parts)-1], &Place{Secret: strings.ToUpper(parts[len(parts)-1])}
	if len(relays) == 0 || len(p.Secret) != secretLength || strings.Trim(p.Secret, secretAlphabet) != "" {
		return nil, errors.New("the invite is cut short or altered: after #meet= it needs its relays and its secret")
	}
	return p, p.addRelays(relays)
}

// String has no character that a shell would act on, unless a relay's URL does. The secret comes
// last, so that an invite which was cut short is noticed.
func (p *Place) String() string {
	var text strings.Builder
	for _, relay := range p.Relays {
		text.WriteString(strings.TrimPrefix(relay, usualScheme) + ",")
	}
	return text.String() + p.Secret
}

func (p *Place) addRelays(relays []string) error {
	for _, text := range relays {
		relay, err := ParseRelay(text)
		switch {
		case err != nil:
			return err
		case slices.Contains(p.Relays, relay):
		case len(p.Relays) == MaxRelays:
			return fmt.Errorf("a match meets on at most %d relays", MaxRelays)
		default:
			p.Relays = append(p.Relays, relay)
		}
	}
	return nil
}

// ParseRelay returns a relay's URL in one standard form. Without a scheme it is taken to be wss.
func ParseRelay(text string) (string, error) {
	address := strings.TrimSpace(text)
	if !strings.Contains(address, "://") {
		address = usualScheme + address
	}
	u, err := url.Parse(address)
	if len(address) > maxRelayURL || err != nil || u.Hostname() == "" || u.Scheme != "ws" && u.Scheme != "wss" ||
		u.User != nil || strings.ContainsAny(address, ",#?%& ") || strings.ContainsFunc(address, func(r rune) bool { return r > '~' }) {
		return "", fmt.Errorf("%q is not a relay's address, such as wss://host or ws://host:port", msgs.CleanText(text, maxRelayURL))
	}
	return u.Scheme + "://" + strings.ToLower(u.Host) + strings.TrimRight(u.Path, "/"), nil
}
