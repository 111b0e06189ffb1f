package signal

import "context"

// Socket is a WebSocket that carries text, natively and in a browser. One goroutine may write while
// another reads.
type Socket struct{ socket *socket }

// DialSocket connects to a ws or wss URL. A message of more than [MaxPacket] bytes ends the connection.
func DialSocket(ctx context.Context, address string) (*Socket, error) {
	socket, err := dialSocket(ctx, address)
	if err != nil {
		return nil, plainly(err)
	}
	return &Socket{socket}, nil
}

// Read waits for one message. If the context ends, so does the connection.
func (s *Socket) Read(ctx context.Context) ([]byte, error) { return s.socket.read(ctx) }

// Write sends one message.
func (s *Socket) Write(ctx context.Context, text []byte) error { return s.socket.write(ctx, text) }

// Close ends the connection without waiting for the other end.
func (s *Socket) Close() { s.socket.close() }
