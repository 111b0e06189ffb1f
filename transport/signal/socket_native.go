//go:build !js

package signal

import "github.com/coder/websocket"

func closeSocket(socket *websocket.Conn) { _ = socket.CloseNow() }
