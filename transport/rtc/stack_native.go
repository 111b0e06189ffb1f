//go:build !js

package rtc

import (
	"bytes"
	"fmt"
	"io"
	"net"
	"net/netip"
	"time"

	"github.com/pion/logging"

	"github.com/peerfray/peerfray/msgs"
	"github.com/peerfray/peerfray/transport"
)

const (
	// socketBuffer holds a whole MAIN window, with the kernel's overhead for each datagram.
	socketBuffer = 1 << 20
	// dtlsRetransmit replaces a default of one second, which made a lossy connect take several.
	dtlsRetransmit = 150 * time.Millisecond
	// relayWait gives a direct path a head start over TURN.
	relayWait = 500 * time.Millisecond
)

// newStack returns pion set up for one link, and the link's own UDP socket. Links cannot
// share one: pion tells them apart by the far address, so a new link to a peer would not
// work until the broken one that it replaces had timed out.
func newStack(config *Config) (*api, io.Closer, error) {
	bind, family, networkType := config.Bind.Unmap(), "udp4", networkUDP4
	if !bind.IsValid() || bind.IsUnspecified() {
		bind = netip.IPv4Unspecified()
	} else if bind.Is6() {
		family, networkType = "udp6", networkUDP6
	}
	socket, err := net.ListenUDP(family, net.UDPAddrFromAddrPort(netip.AddrPortFrom(bind, 0)))
	if err != nil {
		return nil, nil, fmt.Errorf("opening a UDP port for WebRTC: %w", err)
	}
	_ = socket.SetReadBuffer(socketBuffer) // the system may cap it, which costs only speed
	quiet := &logging.DefaultLoggerFactory{Writer: io.Discard}
	mux := newUDPMux(quiet.NewLogger("mux"), impair(socket, config.Lag, config.Loss))

	settings := settingEngine{LoggerFactory: quiet}
	settings.DetachDataChannels()
	settings.SetICEUDPMux(mux)
	settings.SetNetworkTypes([]iceNetworkType{networkType})
	settings.SetIncludeLoopbackCandidate(true)
	// A browser's .local candidate need not be resolved: its checks reach our candidates
	// and show where it is. Accepting that at once saves a second.
	settings.SetICEMulticastDNSMode(mdnsDisabled)
	settings.SetPrflxAcceptanceMinWait(0)
	settings.SetSrflxAcceptanceMinWait(0)
	settings.SetRelayAcceptanceMinWait(relayWait)
	settings.SetDTLSRetransmissionInterval(dtlsRetransmit)
	tuneSCTP(&settings)
	return newAPI(settings), mux, nil
}

// channel is a detached data channel, which spares pion a goroutine and a copy.
type channel struct {
	link   *link
	lane   transport.Channel
	data   *dataChannel
	stream io.ReadWriter // set before the link opens
}

func newChannel(l *link, lane transport.Channel, data *dataChannel) *channel {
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
	return c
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
		c.link.deliver(c.lane, bytes.Clone(buffer[:n]))
	}
}

func (c *channel) write(packet []byte) error {
	_, err := c.stream.Write(packet)
	return err
}

func release(l *link) {
	_ = l.connection.GracefulClose()
	_ = l.socket.Close()
}

func usesTURN(connection *peerConnection) bool {
	pair, err := connection.SCTP().Transport().ICETransport().GetSelectedCandidatePair()
	return err == nil && pair != nil && (pair.Local.Typ == candidateRelay || pair.Remote.Typ == candidateRelay)
}
