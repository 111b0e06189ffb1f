package rtc

import (
	"io"

	"github.com/peerfray/peerfray/transport"
)

// newStack returns the browser's own WebRTC, which has nothing to tune and no socket to close.
func newStack(*Config) (*api, io.Closer, error) {
	return newAPI(settingEngine{}), io.NopCloser(nil), nil
}

func withoutMedia() []func(*api) { return nil }

// channel uses callbacks. In a browser a detached channel is only a wrapper around
// them, whose Read does not return when the other end closes.
type channel struct{ data *dataChannel }

func newChannel(l *link, lane transport.Channel, data *dataChannel) *channel {
	data.OnOpen(l.channelOpened)
	data.OnClose(l.Close)
	data.OnMessage(func(message channelMessage) { l.deliver(lane, message.Data) })
	return &channel{data}
}

func (c *channel) read()                     {}
func (c *channel) write(packet []byte) error { return c.data.Send(packet) }

func makeUnreliable(options *channelInit) { options.MaxRetransmits = new(uint16(0)) }

func release(l *link) {
	for _, c := range l.channels {
		if c != nil {
			_ = c.data.Close() // frees its callbacks
		}
	}
	_ = l.connection.Close()
}

// usesTURN answers false in a browser that cannot say, where the call throws.
func usesTURN(connection *peerConnection) (relayed bool) {
	defer func() { _ = recover() }()
	pair, err := connection.SCTP().Transport().ICETransport().GetSelectedCandidatePair()
	return err == nil && pair != nil && (pair.Local.Typ == candidateRelay || pair.Remote.Typ == candidateRelay)
}
