package online

import (
	"errors"
	"slices"
	"strings"

	"github.com/peerfray/peerfray/engine/online/internal/meeting"
	"github.com/peerfray/peerfray/msgs"
	"github.com/peerfray/peerfray/transport"
	"github.com/peerfray/peerfray/transport/signal"
)

// Meeting is a way for players to meet with no tracker. Package nostr makes one.
type Meeting meeting.Means

// Relays returns those on which a match that is founded with m meets. A nil Meeting has none.
func (m *Meeting) Relays() []string {
	if m == nil {
		return nil
	}
	return slices.Clone((*meeting.Means)(m).Relays())
}

// relays is a peer's presence on the relays of its invite. Both fields are nil if there is none.
// Only the meeting needs the handle's lock held.
type relays struct {
	place   *meeting.Place
	meeting meeting.Meeting
}

// newPlace returns nil if a founder's options name no relay.
func newPlace(options *Options) (*meeting.Place, error) {
	if len(options.Meet.Relays()) == 0 {
		return nil, nil
	}
	return meeting.NewPlace(options.Meet.Relays())
}

var errNoRelaySupport = errors.New("the invite meets on Nostr relays, which this program cannot use: its options need Meet, from package nostr")

// openMeeting keeps the place even if this peer cannot go there, so that its own invites lead there.
func (d *driver) openMeeting(place *meeting.Place) {
	if d.place = place; place == nil || d.options.Meet == nil {
		return
	}
	d.meeting = (*meeting.Means)(d.options.Meet).Open(meeting.Config{
		Place: place, Code: d.handle.Peer.Code(), Self: d.address(), Peer: meetingPeer{d}, Change: d.change, Log: d.log,
	})
	d.workers.Go(func() { d.meeting.Run(d.ctx) })
}

// relayStatus has the error as a refusal, with the code of a tracker that cannot be reached.
func (d *driver) relayStatus() meeting.Status {
	status := d.meeting.Status()
	if status.Err != nil {
		status.Err = &msgs.Refusal{Code: msgs.ErrUnreachable.Code, Message: "no relay can be used: " + status.Err.Error()}
	}
	return status
}

// meetingPeer is a driver as a meeting sees it.
type meetingPeer struct{ *driver }

func (p meetingPeer) Signal(from transport.Address, data []byte) { p.takeSignal(from, data) }
func (p meetingPeer) HasICEServers() bool                        { return len(p.iceServers()) > 0 }

func (p meetingPeer) Hears(address transport.Address) bool {
	for _, s := range p.handle.Peer.Mesh().Sessions() {
		if s.Contact().Address == string(address) && s.Up() {
			return true
		}
	}
	return false
}

// Company puts the host first, since a newcomer needs its state.
func (p meetingPeer) Company() meeting.Company {
	peer := p.handle.Peer
	company := meeting.Company{Seated: peer.Ready(), Routed: p.network.Routed()}
	contacts, host := append(peer.Replica().Contacts(), peer.Contact()), ""
	if !company.Seated {
		for _, s := range peer.Mesh().Sessions() {
			contacts = append(contacts, s.Contact())
		}
	}
	for _, contact := range contacts {
		if address := transport.Address(contact.Address); contact != peer.Contact() && !p.Hears(address) {
			company.Unheard++
		} else if contact.Player == peer.Replica().Epoch().Host {
			host = contact.Address
		} else {
			company.Heard = append(company.Heard, address)
		}
	}
	if slices.Sort(company.Heard); host != "" {
		company.Heard = slices.Insert(company.Heard, 0, transport.Address(host))
	}
	return company
}

// Offer passes on this peer's STUN servers, but not its TURN credentials, as a door does.
func (p meetingPeer) Offer(to transport.Address) meeting.Greeting {
	p.network.Offer(to)
	greeting := meeting.Greeting{RelayOnly: p.settings().RelayOnly}
	for _, server := range p.iceServers() {
		// A TURN server answers STUN too, and relays only for a caller whose public address it is told.
		stun := "stun:" + server.Address
		if !server.TCP && !strings.HasSuffix(server.Scheme, "s") && len(greeting.STUN) < signal.MaxServers && !slices.Contains(greeting.STUN, stun) {
			greeting.STUN = append(greeting.STUN, stun)
		}
	}
	return greeting
}

func (p meetingPeer) Greeted(from transport.Address, greeting meeting.Greeting) {
	if !p.handle.Peer.Ready() {
		if p.introduced = true; greeting.RelayOnly {
			p.hideAddresses()
		}
		if len(p.offered) == 0 { // a tracker's servers are preferred
			p.offered = slices.DeleteFunc(usableServers(greeting.STUN), func(server transport.ICEServer) bool {
				return server.Relays() || slices.Contains(p.servers, server)
			})
			p.useServers()
		}
	}
	p.handle.Peer.Introduce(from)
}
