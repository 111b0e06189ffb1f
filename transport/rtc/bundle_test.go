//go:build !js

package rtc

import (
	"bytes"
	"net"
	"slices"
	"testing"
	"testing/synctest"
)

// tape is a socket that passes on each datagram that it is given.
type tape struct {
	net.PacketConn
	sent chan []byte
}

func (t tape) WriteTo(datagram []byte, _ net.Addr) (int, error) {
	t.sent <- bytes.Clone(datagram)
	return len(datagram), nil
}

func (tape) Close() error { return nil }

func TestAnAcknowledgementRidesWithTheNextRecordOrGoesAlone(t *testing.T) {
	record := func(size int) []byte { return bytes.Repeat([]byte{dtlsData}, size) }
	ack, data, full, stun := record(57), record(105), record(1200), make([]byte, 20)
	here, there := &net.UDPAddr{IP: net.IPv4(127, 0, 0, 1), Port: 1}, &net.UDPAddr{IP: net.IPv4(127, 0, 0, 1), Port: 2}
	for name, c := range map[string]struct {
		next []byte
		to   *net.UDPAddr
		want []int
	}{
		"with data":         {data, here, []int{162}},
		"with another":      {ack, here, []int{114}},
		"alone":             {nil, nil, []int{57}},
		"before a full one": {full, here, []int{57, 1200}},
		"not to a stranger": {data, there, []int{57, 105}},
		"not with STUN":     {stun, here, []int{20, 57}},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				out := tape{sent: make(chan []byte, 4)}
				b := bundleAcks(out)
				_, _ = b.WriteTo(ack, here)
				if c.next != nil {
					_, _ = b.WriteTo(c.next, c.to)
				}
				var sizes []int
				for left := len(ack) + len(c.next); left > 0; left -= sizes[len(sizes)-1] {
					sizes = append(sizes, len(<-out.sent))
				}
				if !slices.Equal(sizes, c.want) {
					t.Errorf("sent %v", sizes)
				}
			})
		})
	}
}
