//go:build !pionv3 && !js

package rtc

import (
	"time"

	"github.com/pion/ice/v4"
	"github.com/pion/interceptor"
	"github.com/pion/transport/v5"
	"github.com/pion/transport/v5/stdnet"
	"github.com/pion/webrtc/v4"
)

type (
	iceNetworkType = webrtc.NetworkType
	systemNet      = stdnet.Net
	udpConn        = transport.UDPConn
	tcpConn        = transport.TCPConn
)

const (
	networkUDP4  = webrtc.NetworkTypeUDP4
	networkUDP6  = webrtc.NetworkTypeUDP6
	mdnsDisabled = ice.MulticastDNSModeDisabled
)

var (
	newUDPMux    = webrtc.NewICEUDPMux
	newSystemNet = stdnet.NewNet
)

// withoutMedia spares each link the codecs and RTP goroutines that v4 adds by default.
func withoutMedia() []func(*api) {
	return []func(*api){webrtc.WithMediaEngine(&webrtc.MediaEngine{}), webrtc.WithInterceptorRegistry(&interceptor.Registry{})}
}

// tuneSCTP needs both settings: with either alone, 20% loss stalls both channels for
// seconds. The minimum window overrides congestion control, so the mesh paces itself.
func tuneSCTP(settings *settingEngine) {
	settings.SetSCTPRTOMax(300 * time.Millisecond)
	settings.SetSCTPMinCwnd(64 << 10)
}

// makeUnreliable allows one retransmission. With none, pion abandons each packet as it
// sends it, and the FORWARD-TSN exchange that follows more than doubles the traffic.
func makeUnreliable(options *channelInit) { options.MaxRetransmits = new(uint16(1)) }
