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
	// A connection that returns no echo for deadAfter is dialled again.
	echoEvery = 3 * time.Second
	deadAfter = echoEvery + signal.AnswerTime
	// A lost tracker is tried again soon, and then every few seconds.
	redialSoonest = 200 * time.Millisecond
	redialLatest  = 3 * time.Second
	// maxOutbox bounds the packets that await a slow tracker. All are sent again if they
	// matter, so more are dropped.
	maxOutbox = 512
)

// sessionKind says how a peer came to know of a tracker.
type sessionKind uint8

const (
	namedTracker sessionKind = iota // by the invite, the options or the match
	foundDoor                       // on the LAN
	ownDoor
)

// trackerSession keeps one tracker connected until it is stopped.
type trackerSession struct {
	driver *driver
	url    string
	stop   context.CancelFunc
	redial chan struct{} // ends the wait between two connections

	// The handle's lock guards these.
	kind sessionKind
	connection
	offers *offers // from the last welcome, even if its connection has ended
	listed bool    // the tracker has answered a heartbeat
	err    error   // why the last connection ended, until there is another

	reached bool          // it has ever been connected
	lostAt  time.Duration // when it was first out of reach, since it last named members
}

// connection is what starts again each time a tracker is dialled.
type connection struct {
	outbox      chan signal.Packet // nil while there is none
	challenge   signal.Challenge
	member      bool // membership has been proved
	askAt       time.Duration
	heartbeatAt time.Duration // identifies the last heartbeat sent
	claimAt     time.Duration // when to send it again, if it was refused
	pledged     msgs.Epoch

	hangUp   context.CancelFunc
	openedIn time.Duration // how long dialling took
	answerBy time.Duration // set while the connection is doubted; see roaming
}

func (s *trackerSession) isDoor() bool {
	return s.kind != namedTracker || s.offers != nil && s.offers.door
}

func (s *trackerSession) send(packet signal.Packet) bool {
	select {
	case s.outbox <- packet:
		return true
	default:
		return false
	}
}

func (s *trackerSession) run(ctx context.Context) {
	for wait := redialSoonest; ; wait = min(2*wait, redialLatest) {
		began := time.Now()
		err := s.converse(ctx)
		if _, refused := errors.AsType[*msgs.Refusal](err); !refused {
			err = msgs.ErrUnreachable.Because(s.url + ": " + err.Error())
		}
		s.driver.change(func() {
			s.connection, s.err = connection{}, s.blameFirewall(err)
			if s.lostAt == 0 && errors.Is(err, msgs.ErrUnreachable) {
				s.lostAt = s.driver.Now()
			}
			s.driver.chooseServers()
		})
		s.driver.log.Debug("no tracker", "error", err)
		if time.Since(began) > redialLatest+signal.AnswerTime {
			wait = redialSoonest
		}
		select {
		case <-time.After(wait/2 + rand.N(wait/2)):
		case <-s.redial:
		case <-ctx.Done():
			return
		}
	}
}

// converse serves one connection, and returns why it ended.
func (s *trackerSession) converse(ctx context.Context) error {
	began := time.Now()
	conn, err := signal.Dial(ctx, s.url)
	if err != nil {
		return err
	}
	defer conn.Close()
	outbox := make(chan signal.Packet, maxOutbox)
	var sender sync.WaitGroup
	defer sender.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	opened := connection{outbox: outbox, challenge: conn.Challenge, hangUp: cancel, openedIn: time.Since(began)}
	s.driver.change(func() { s.connection, s.err, s.reached = opened, nil, true })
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
			if packet.Heartbeat != nil {
				echo.Reset(echoEvery) // its answer does as well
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
		s.driver.change(func() { s.driver.receive(s, packet) })
	}
}
