package signal

import "github.com/coder/websocket"

// closeSocket does not use CloseNow, whose status code browsers refuse to send. It
// does not wait either: a browser takes up to a minute to give up on a dead server.
func closeSocket(socket *websocket.Conn) {
	go func() { _ = socket.Close(websocket.StatusNormalClosure, "") }()
}
