//go:build pionv3 && !js

package rtc

import (
	"github.com/pion/ice/v2"
	"github.com/pion/transport/v2"
	"github.com/pion/transport/v2/stdnet"
	"github.com/pion/webrtc/v3"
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

func withoutMedia() []func(*api) { return nil }

// tune has nothing to set: v3 waits at least a second to retransmit.
func tune(*settingEngine) {}

// makeUnreliable uses a lifetime. On v3 any limit on retransmissions starts a
// FORWARD-TSN exchange that more than doubles the traffic.
func makeUnreliable(options *channelInit) { options.MaxPacketLifeTime = new(uint16(30)) }
