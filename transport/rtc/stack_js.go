package rtc

import "github.com/peerfray/peerfray/transport"

// stack is the browser's own WebRTC, which has nothing to tune and no socket to share or close.
type (
	stack      struct{ *api }
	sharedPort struct{}
)

func newStack(*link) (*stack, error) { return &stack{newAPI(settingEngine{})}, nil }
func (*stack) close()                {}

func openSharedPort(*Config) (*sharedPort, error) { return nil, nil }
func (*sharedPort) close()                        {}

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
func usesTURN(l *link) (relayed bool) {
	defer func() { _ = recover() }()
	pair, err := l.connection.SCTP().Transport().ICETransport().GetSelectedCandidatePair()
	return err == nil && pair != nil && l.isRelayed(pair.Local, pair.Remote)
}
