//go:build !js

package rtc

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"net"
	"time"

	"github.com/pion/logging"
)

const (
	// dtlsRetransmit replaces a default of one second, which made a lossy connect take several.
	dtlsRetransmit = 150 * time.Millisecond
	// relayWait gives a direct path a head start over the other end's relay.
	relayWait = 500 * time.Millisecond
	// goodbyeTime bounds a link's closing. If the other end has aborted SCTP first, pion waits
	// 400 ms for its own abort to be sent, and only then gives up its relays.
	goodbyeTime = time.Second
	// A link that brings nothing for these two together has failed. They are pion's defaults.
	iceDisconnect = 5 * time.Second
	iceFailure    = 25 * time.Second
)

// stack is what a link's PeerConnection runs on.
type stack struct {
	*api
	sockets *sockets
	mux     io.Closer
}

// newStack returns pion set up for one link. Unless a forwarded port must carry them all,
// each link has a UDP socket of its own, so that an old link and its replacement never mix.
func newStack(l *link) (*stack, error) {
	sockets, err := newSockets(l)
	if err != nil {
		return nil, fmt.Errorf("listing the network's interfaces: %w", err)
	}
	quiet := &logging.DefaultLoggerFactory{Writer: io.Discard}
	settings := settingEngine{LoggerFactory: quiet}
	var socket net.PacketConn
	if port := l.network.port; port != nil {
		tenant := port.rent()
		settings.SetICECredentials(tenant.fragment, rand.Text())
		socket = tenant
	} else if socket, err = listenUDP(&l.network.config, 0); err != nil {
		return nil, errors.Join(fmt.Errorf("opening a UDP port for WebRTC: %w", err), sockets.Close())
	}
	mux := newUDPMux(quiet.NewLogger("mux"), bundleAcks(splitLarge(socket, l.splits.Load)))
	settings.SetNet(sockets)
	settings.DetachDataChannels()
	settings.SetICEUDPMux(hostCandidates{mux})
	settings.SetNetworkTypes(networkTypes(sockets.bind))
	settings.SetIncludeLoopbackCandidate(true)
	// A browser's .local candidate need not be resolved: its checks reach our candidates
	// and show where it is. Accepting that at once saves a second.
	settings.SetICEMulticastDNSMode(mdnsDisabled)
	settings.SetPrflxAcceptanceMinWait(0)
	settings.SetSrflxAcceptanceMinWait(0)
	settings.SetRelayAcceptanceMinWait(relayWait)
	if l.relayOnly {
		settings.SetRelayAcceptanceMinWait(0)
	}
	// Beats keep a path through routers open, so pion's own keepalives would only add a quarter to
	// what an idle peer sends.
	settings.SetICETimeouts(iceDisconnect, iceFailure, 0)
	// The cookie exchange proves the sender's address, which ICE has done already.
	settings.SetDTLSInsecureSkipHelloVerify(true)
	settings.SetDTLSRetransmissionInterval(dtlsRetransmit)
	tune(&settings)
	return &stack{newAPI(settings), sockets, mux}, nil
}

func (s *stack) close() {
	_ = s.sockets.Close()
	_ = s.mux.Close()
}
