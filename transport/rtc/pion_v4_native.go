//go:build !pionv3 && !js

package rtc

import (
	"time"

	"github.com/pion/dtls/v3"
	"github.com/pion/ice/v4"
	"github.com/pion/interceptor"
	"github.com/pion/transport/v5"
	"github.com/pion/transport/v5/stdnet"
	"github.com/pion/webrtc/v4"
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

// withoutMedia spares each link the codecs and RTP goroutines that v4 adds by default.
func withoutMedia() []func(*api) {
	return []func(*api){webrtc.WithMediaEngine(&webrtc.MediaEngine{}), webrtc.WithInterceptorRegistry(&interceptor.Registry{})}
}

func tune(settings *settingEngine) {
	// With either of these alone, 20% loss stalls both channels for seconds. The minimum
	// window overrides congestion control, so the mesh paces itself. A timeout shorter than
	// two round trips would send everything twice after each loss.
	settings.SetSCTPRTOMax(750 * time.Millisecond)
	settings.SetSCTPMinCwnd(64 << 10)
	// SNAP puts SCTP's handshake in the descriptions, which saves two round trips if both ends have it.
	settings.EnableSctpSnap(true)
	// ChaCha20 sends no nonce, which takes 8 bytes off every datagram. WebRTC requires the other.
	settings.SetDTLSCipherSuites(dtls.TLS_ECDHE_ECDSA_WITH_CHACHA20_POLY1305_SHA256, dtls.TLS_ECDHE_ECDSA_WITH_AES_128_GCM_SHA256)
}

// makeUnreliable allows more retransmissions than a packet usually needs. pion abandons a packet
// as it sends it for the last time, and then answers every acknowledgement with a FORWARD-TSN for
// a round trip. If that happens at each loss, it more than doubles the traffic.
func makeUnreliable(options *channelInit) { options.MaxRetransmits = new(uint16(3)) }
