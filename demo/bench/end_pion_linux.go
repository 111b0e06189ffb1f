package main

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"slices"
	"sync"
	"time"

	"github.com/pion/webrtc/v4"
)

// pionLink is a PeerConnection as pion's examples make one: an ordered, reliable channel, and an
// unordered one with no retransmissions.
type pionLink struct {
	connection        *webrtc.PeerConnection
	updates, messages *webrtc.DataChannel
}

// pionEnd is all the players of one end.
type pionEnd struct {
	workload
	reporter *reporter
	opening  sync.WaitGroup
}

func runPion(w workload, near bool, r *reporter) error {
	e, links := &pionEnd{workload: w, reporter: r}, make([]*pionLink, w.links())
	signalling, err := meet(near)
	for i := 0; i < len(links) && err == nil; i++ {
		links[i], err = e.link(int64(i), signalling, near)
	}
	if err != nil {
		return err
	}
	e.opening.Wait()
	each := map[bool]int{true: w.Players - 1, false: 1}[near]
	for player, own := range slices.Collect(slices.Chunk(links, each)) {
		go e.send(player, own)
	}
	r.report(linked, 0)
	select {}
}

// line carries descriptions between the two ends of a link.
type line struct {
	*json.Encoder
	*json.Decoder
}

func lineOver(conn net.Conn) line { return line{json.NewEncoder(conn), json.NewDecoder(conn)} }

func meet(near bool) (line, error) {
	address := fmt.Sprint(nearAddress, ":", firstPort)
	if !near {
		conn, err := net.Dial("tcp", address)
		return lineOver(conn), err
	}
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return line{}, err
	}
	conn, err := listener.Accept()
	return lineOver(conn), err
}

func (e *pionEnd) link(number int64, signalling line, offers bool) (l *pionLink, err error) {
	l = &pionLink{}
	if l.connection, err = webrtc.NewPeerConnection(webrtc.Configuration{}); err != nil {
		return nil, err
	}
	if l.messages, err = l.connection.CreateDataChannel("messages", &webrtc.DataChannelInit{Negotiated: new(true), ID: new(uint16(0))}); err != nil {
		return nil, err
	}
	unreliable := &webrtc.DataChannelInit{Negotiated: new(true), ID: new(uint16(1)), Ordered: new(false), MaxRetransmits: new(uint16(0))}
	if l.updates, err = l.connection.CreateDataChannel("updates", unreliable); err != nil {
		return nil, err
	}
	e.opening.Add(2)
	l.messages.OnOpen(e.opening.Done)
	l.updates.OnOpen(e.opening.Done)
	e.listen(number, l)
	if offers {
		return l, errors.Join(l.describe(signalling, true), l.hear(signalling))
	}
	return l, errors.Join(l.hear(signalling), l.describe(signalling, false))
}

func (e *pionEnd) listen(number int64, l *pionLink) {
	newest := uint64(0)
	l.messages.OnMessage(func(m webrtc.DataChannelMessage) {
		e.reporter.report(messageArrived, int64(binary.BigEndian.Uint64(m.Data)))
	})
	l.updates.OnMessage(func(m webrtc.DataChannelMessage) {
		if sentAt := binary.BigEndian.Uint64(m.Data); sentAt > newest {
			newest = sentAt
			e.reporter.report(updateArrived, number)
		}
	})
}

func (l *pionLink) describe(signalling line, offers bool) (err error) {
	var description webrtc.SessionDescription
	if offers {
		description, err = l.connection.CreateOffer(nil)
	} else {
		description, err = l.connection.CreateAnswer(nil)
	}
	gathered := webrtc.GatheringCompletePromise(l.connection)
	if err := errors.Join(err, l.connection.SetLocalDescription(description)); err != nil {
		return err
	}
	<-gathered
	return signalling.Encode(l.connection.LocalDescription())
}

func (l *pionLink) hear(signalling line) error {
	var description webrtc.SessionDescription
	if err := signalling.Decode(&description); err != nil {
		return err
	}
	return l.connection.SetRemoteDescription(description)
}

// send is one player's loop. A message that cannot be sent counts as one that never arrived.
func (e *pionEnd) send(player int, links []*pionLink) {
	sendAll := func(event byte, size int, channel func(*pionLink) *webrtc.DataChannel) {
		data := binary.BigEndian.AppendUint64(make([]byte, 0, size), uint64(time.Now().UnixMicro()))[:size]
		for _, l := range links {
			_ = channel(l).Send(data)
		}
		e.reporter.report(event, int64(len(links)))
	}
	time.Sleep(rand.N(e.period()))
	letters := messagePulse(player)
	letter := time.NewTimer(time.Until(letters.next))
	for updates := time.Tick(e.period()); ; {
		select {
		case <-updates:
			sendAll(updateSent, updateSize, func(l *pionLink) *webrtc.DataChannel { return l.updates })
		case <-letter.C:
			letter.Reset(letters.period)
			sendAll(messageSent, messageSize, func(l *pionLink) *webrtc.DataChannel { return l.messages })
		}
	}
}
