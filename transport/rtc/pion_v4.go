//go:build !pionv3

package rtc

import "github.com/pion/webrtc/v4"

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
	channelMessage  = webrtc.DataChannelMessage //nolint:unused,nolintlint // in browsers
)

const (
	sdpOffer         = webrtc.SDPTypeOffer
	sdpAnswer        = webrtc.SDPTypeAnswer
	connectionFailed = webrtc.PeerConnectionStateFailed
	connectionClosed = webrtc.PeerConnectionStateClosed
	iceConnected     = webrtc.ICEConnectionStateConnected
	policyRelay      = webrtc.ICETransportPolicyRelay
	candidateRelay   = webrtc.ICECandidateTypeRelay
)

func newAPI(settings settingEngine) *api {
	return webrtc.NewAPI(append(withoutMedia(), webrtc.WithSettingEngine(settings))...)
}
