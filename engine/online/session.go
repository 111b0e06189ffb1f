package online

import (
	"context"
	"errors"
	"math/rand/v2"
	"sync"
	"time"

	"github.com/peerfray/peerfray/msgs"
	"github.com/peerfray/peerfray/transport/signal"
)

const (
	// dialTime is how long a tracker may take to answer.
	dialTime = 4 * time.Second
	// A connection that returns no echo for deadAfter is dialled again.
	echoEvery = 3 * time.Second
	deadAfter = echoEvery + dialTime
	// A lost tracker is tried again soon, and then every few seconds.
	redialSoonest = 200 * time.Millisecond
	redialLatest  = 3 * time.Second
	// maxOutbox bounds the packets that await a slow tracker. All are sent again if they
	// matter, so more are dropped.
	maxOutbox = 512
)

// trackerSession keeps one tracker connected for as long as the peer runs.
type trackerSession struct {
	driver *driver
	url    string
	own    bool // it is this peer's door

	// The handle's lock guards these.
	connection
	listed bool  // the tracker has answered a heartbeat
	err    error // why the last connection ended
}

// connection is what starts again each time a tracker is dialled.
type connection struct {
	outbox      chan signal.Packet // nil while there is none
	member      bool               // membership has been proved
	askAt       time.Duration
	heartbeatAt time.Duration // identifies the last heartbeat sent
}

func (s *trackerSession) send(packet signal.Packet) bool {
	select {
	case s.outbox <- packet:
		return true
	default:
		return false
	}
}

// change runs under the handle's lock, and has the driver act on it.
func (s *trackerSession) change(do func()) {
	s.driver.handle.Lock()
	do()
	s.driver.handle.Unlock()
	s.driver.Wake()
}

func (s *trackerSession) run() {
	ctx := s.driver.ctx
	for wait := redialSoonest; ; wait = min(2*wait, redialLatest) {
		began := time.Now()
		err := s.converse(ctx)
		if _, refused := errors.AsType[*msgs.Refusal](err); !refused {
			err = msgs.ErrUnreachable.Because(s.url + ": " + err.Error())
		}
		s.change(func() { s.connection, s.err = connection{}, err })
		s.driver.log.Debug("no tracker", "error", err)
		if time.Since(began) > redialLatest+dialTime {
			wait = redialSoonest
		}
		select {
		case <-time.After(wait/2 + rand.N(wait/2)):
		case <-ctx.Done():
			return
		}
	}
}

// converse serves one connection, and returns why it ended.
func (s *trackerSession) converse(ctx context.Context) error {
	dialling, cancel := context.WithTimeout(ctx, dialTime)
	conn, err := signal.Dial(dialling, s.url)
	cancel()
	if err != nil {
		return err
	}
	defer conn.Close()
	outbox := make(chan signal.Packet, maxOutbox)
	s.change(func() { s.connection, s.err = connection{outbox: outbox}, nil })

	var sender sync.WaitGroup
	defer sender.Wait()
	ctx, cancel = context.WithCancel(ctx)
	defer cancel()
	sender.Go(func() {
		echo := time.NewTicker(echoEvery)
		defer echo.Stop()
		for {
			packet := signal.Packet{Echo: true}
			select {
			case packet = <-outbox:
			case <-echo.C:
			case <-ctx.Done():
				return
			}
			if conn.Send(ctx, packet) != nil {
				return // Receive will say why
			}
		}
	})
	for {
		listening, cancel := context.WithTimeout(ctx, deadAfter)
		packet, err := conn.Receive(listening)
		cancel()
		if err != nil {
			return err
		}
		s.change(func() { s.driver.receive(s, packet) })
	}
}
