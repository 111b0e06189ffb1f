package rtc

import (
	"syscall/js"

	"github.com/peerfray/peerfray/msgs"
	"github.com/peerfray/peerfray/transport"
	"github.com/peerfray/peerfray/transport/internal/browser"
)

// This file calls the browser's own WebRTC. pion has a wrapper for it, but importing that links
// its native ICE, DTLS and X.509 code too, which is a seventh of a game's download.

// maxUnread is more packets than a link's windows and a stall's frames come to.
const maxUnread = 2048

// canSplit is false, since a browser keeps its datagrams to itself.
const canSplit = false

// sharedPort is nothing in a browser, which has no socket to share.
type sharedPort struct{}

func openSharedPort(*Config) (*sharedPort, error) { return nil, nil }
func (*sharedPort) close()                        {}

// connection is a link's RTCPeerConnection.
type connection struct {
	peer     js.Value
	handlers browser.Handlers
}

func newConnection(l *link, servers []transport.ICEServer) (c *connection, err error) {
	defer browser.Catch(&err)
	peer, err := newPeerWithUsable(servers, l.relayOnly, l.network.log)
	if err != nil {
		return nil, err
	}
	c = &connection{peer: peer}
	c.handlers.Set(c.peer, "onicecandidate", func(event js.Value) {
		// The end of the candidates is null, or in Firefox an empty one.
		if found := event.Get("candidate"); found.Truthy() && found.Get("candidate").Truthy() {
			l.foundCandidate(found.Get("candidate").String())
		}
	})
	c.handlers.Set(c.peer, "oniceconnectionstatechange", func(js.Value) {
		if c.peer.Get("iceConnectionState").String() == "connected" {
			l.foundPath()
		}
	})
	c.handlers.Set(c.peer, "onconnectionstatechange", func(js.Value) {
		if state := c.peer.Get("connectionState").String(); state == "failed" || state == "closed" {
			l.Close()
		}
	})
	return c, nil
}

// call calls one of the connection's methods, and waits for its promise.
func (c *connection) call(method string, args ...any) (result js.Value, err error) {
	defer browser.Catch(&err)
	result, fulfilled := browser.Await(c.peer.Call(method, args...))
	if !fulfilled {
		return result, browser.Rejection(result)
	}
	return result, nil
}

func (c *connection) propose(kind signalKind) (sdp string, err error) {
	create := "createOffer"
	if kind == answerSignal {
		create = "createAnswer"
	}
	local, err := c.call(create)
	if err != nil {
		return "", err
	}
	_, err = c.call("setLocalDescription", local)
	return local.Get("sdp").String(), err
}

func (c *connection) adopt(kind signalKind, sdp string) error {
	_, err := c.call("setRemoteDescription", map[string]any{"type": string(kind), "sdp": sdp})
	return err
}

func (c *connection) addCandidate(candidate string) error {
	_, err := c.call("addIceCandidate", map[string]any{"candidate": candidate, "sdpMLineIndex": 0})
	return err
}

func (c *connection) release() {
	c.handlers.Release()
	closePeer(c.peer)
}

// channel is an RTCDataChannel. Its handlers may not block, so they leave packets for read.
type channel struct {
	link   *link
	lane   transport.Channel
	data   js.Value
	unread chan []byte
}

func (c *connection) newChannel(l *link, lane transport.Channel) (ch *channel, err error) {
	defer browser.Catch(&err)
	options := map[string]any{"negotiated": true, "id": int(lane)}
	if lane == transport.Bikes {
		options["ordered"], options["maxRetransmits"] = false, 0
	}
	ch = &channel{l, lane, c.peer.Call("createDataChannel", lane.String(), options), make(chan []byte, maxUnread)}
	ch.data.Set("binaryType", "arraybuffer")
	c.handlers.Set(ch.data, "onopen", func(js.Value) { l.channelOpened() })
	c.handlers.Set(ch.data, "onclose", func(js.Value) { l.Close() })
	c.handlers.Set(ch.data, "onmessage", func(event js.Value) { ch.take(event.Get("data")) })
	return ch, nil
}

var (
	byteArray = js.Global().Get("Uint8Array")
	// outgoing holds each packet that is sent, since send copies it before it returns.
	outgoing = byteArray.New(msgs.MaxPacket)
)

// take ends the link for text or a packet that is too large, as a native reader does, and when
// MAIN would lose a packet.
func (c *channel) take(data js.Value) {
	if data.Type() != js.TypeObject || data.Get("byteLength").Int() > msgs.MaxPacket {
		c.link.Close()
		return
	}
	bytes := byteArray.New(data)
	packet := c.link.network.bufferFor(c.lane, bytes.Length())[:bytes.Length()]
	js.CopyBytesToGo(packet, bytes)
	select {
	case c.unread <- packet:
	default:
		if c.lane == transport.Main {
			c.link.Close()
		}
	}
}

// read passes on even what came just before the link closed, which may say why it did.
func (c *channel) read() {
	for {
		select {
		case packet := <-c.unread:
			c.link.deliver(c.lane, packet)
		case <-c.link.closed:
			for len(c.unread) > 0 {
				c.link.deliver(c.lane, <-c.unread)
			}
			return
		}
	}
}

func (c *channel) write(packet []byte) (err error) {
	defer browser.Catch(&err)
	bytes := outgoing
	if len(packet) > msgs.MaxPacket {
		bytes = byteArray.New(len(packet))
	}
	js.CopyBytesToJS(bytes, packet)
	c.data.Call("send", bytes.Call("subarray", 0, len(packet)))
	return nil
}

func (c *channel) backlog() int { return c.data.Get("bufferedAmount").Int() }
