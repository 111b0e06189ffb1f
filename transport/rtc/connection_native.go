//go:build !js

package rtc

import (
	"io"
	"net"
	"strconv"
	"time"

	"github.com/peerfray/peerfray/msgs"
	"github.com/peerfray/peerfray/transport"
)

// connection is a link's PeerConnection.
type connection struct {
	*peerConnection
	stack *stack
}

func newConnection(l *link, servers []transport.ICEServer) (*connection, error) {
	stack, err := newStack(l)
	if err != nil {
		return nil, err
	}
	peer, err := stack.NewPeerConnection(settingsOf(l, servers))
	if err != nil {
		stack.close()
		return nil, err
	}
	peer.OnICECandidate(func(c *iceCandidate) {
		if c != nil {
			l.foundCandidate(c.ToJSON().Candidate)
		}
	})
	peer.OnICEConnectionStateChange(func(state iceState) {
		if state == iceConnected {
			l.foundPath()
		}
	})
	peer.OnConnectionStateChange(func(state connectionState) {
		if state == connectionFailed || state == connectionClosed {
			l.Close()
		}
	})
	return &connection{peer, stack}, nil
}

func settingsOf(l *link, servers []transport.ICEServer) (settings configuration) {
	for _, s := range servers {
		server := iceServer{URLs: []string{s.String()}}
		if s.Relays() {
			server.Username, server.Credential = s.Username, s.Password
		}
		settings.ICEServers = append(settings.ICEServers, server)
	}
	if l.relayOnly {
		settings.ICETransportPolicy = policyRelay
	}
	return settings
}

func (pc *connection) propose(kind signalKind) (sdp string, err error) {
	var local description
	if kind == offerSignal {
		local, err = pc.CreateOffer(nil)
	} else {
		local, err = pc.CreateAnswer(nil)
	}
	if err != nil {
		return "", err
	}
	return local.SDP, pc.SetLocalDescription(local)
}

func (pc *connection) adopt(kind signalKind, sdp string) error {
	remote := description{Type: sdpOffer, SDP: sdp}
	if kind == answerSignal {
		remote.Type = sdpAnswer
	}
	return pc.SetRemoteDescription(remote)
}

func (pc *connection) addCandidate(candidate string) error {
	return pc.AddICECandidate(candidateInit{Candidate: candidate, SDPMLineIndex: new(uint16(0))})
}

func (pc *connection) route() route {
	pair, err := pc.SCTP().Transport().ICETransport().GetSelectedCandidatePair()
	if err != nil || pair == nil {
		return route{}
	}
	return route{
		relayed: pair.Local.Typ == candidateRelay || pair.Remote.Typ == candidateRelay,
		remote:  net.JoinHostPort(pair.Remote.Address, strconv.Itoa(int(pair.Remote.Port))),
	}
}

// release lets pion say goodbye and give up its relays, but not wait for a server that is dead.
func (pc *connection) release() {
	pc.stack.sockets.cancel()
	impatient := time.AfterFunc(goodbyeTime, pc.stack.close)
	defer impatient.Stop()
	_ = pc.GracefulClose()
	pc.stack.close()
}

// channel is a detached data channel, which spares pion a goroutine and a copy.
type channel struct {
	link   *link
	lane   transport.Channel
	data   *dataChannel
	stream io.ReadWriter // set before the link opens
}

func (pc *connection) newChannel(l *link, lane transport.Channel) (*channel, error) {
	options := &channelInit{Negotiated: new(true), ID: new(uint16(lane))}
	if lane == transport.Bikes {
		options.Ordered = new(false)
		makeUnreliable(options)
	}
	data, err := pc.CreateDataChannel(lane.String(), options)
	if err != nil {
		return nil, err
	}
	c := &channel{link: l, lane: lane, data: data}
	data.OnOpen(func() {
		stream, err := data.Detach()
		if err != nil {
			l.Close()
			return
		}
		c.stream = stream
		l.channelOpened()
	})
	return c, nil
}

// read ends the link on any error, which includes a packet too large for the buffer.
func (c *channel) read() {
	defer c.link.Close()
	buffer := make([]byte, msgs.MaxPacket)
	for {
		n, err := c.stream.Read(buffer)
		if err != nil {
			return
		}
		c.link.deliver(c.lane, append(c.link.network.bufferFor(c.lane, n), buffer[:n]...))
	}
}

func (c *channel) write(packet []byte) error {
	_, err := c.stream.Write(packet)
	return err
}

func (c *channel) backlog() int { return int(c.data.BufferedAmount()) }
