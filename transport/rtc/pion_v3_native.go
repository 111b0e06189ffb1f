//go:build pionv3 && !js

package rtc

import (
	"github.com/pion/ice/v2"
	"github.com/pion/transport/v2"
	"github.com/pion/transport/v2/stdnet"
	"github.com/pion/webrtc/v3"
)

type (
	api             = webrtc.API
	settingEngine   = webrtc.SettingEngine
	configuration   = webrtc.Configuration
	peerConnection  = webrtc.PeerConnection
	connectionState = webrtc.PeerConnectionState
	iceState        = webrtc.ICEConnectionState
	description     = webrtc.SessionDescription
	iceServer       = webrtc.ICEServer
	iceCandidate    = webrtc.ICECandidate
	candidateInit   = webrtc.ICECandidateInit
	dataChannel     = webrtc.DataChannel
	channelInit     = webrtc.DataChannelInit
	iceNetworkType  = webrtc.NetworkType
	udpMux          = ice.UDPMux
	systemNet       = stdnet.Net
	udpConn         = transport.UDPConn
	tcpConn         = transport.TCPConn
)

const (
	sdpOffer         = webrtc.SDPTypeOffer
	sdpAnswer        = webrtc.SDPTypeAnswer
	connectionFailed = webrtc.PeerConnectionStateFailed
	connectionClosed = webrtc.PeerConnectionStateClosed
	iceConnected     = webrtc.ICEConnectionStateConnected
	policyRelay      = webrtc.ICETransportPolicyRelay
	candidateRelay   = webrtc.ICECandidateTypeRelay
	networkUDP4      = webrtc.NetworkTypeUDP4
	networkUDP6      = webrtc.NetworkTypeUDP6
	mdnsDisabled     = ice.MulticastDNSModeDisabled
)

var (
	newUDPMux    = webrtc.NewICEUDPMux
	newSystemNet = stdnet.NewNet
)

func newAPI(settings settingEngine) *api {
	return webrtc.NewAPI(append(withoutMedia(), webrtc.WithSettingEngine(settings))...)
}

func withoutMedia() []func(*api) { return nil }

// tune has nothing to set: v3 waits at least a second to retransmit.
func tune(*settingEngine) {}

// makeUnreliable uses a lifetime. On v3 any limit on retransmissions starts a
// FORWARD-TSN exchange that more than doubles the traffic.
func makeUnreliable(options *channelInit) { options.MaxPacketLifeTime = new(uint16(30)) }
