package nostr

import (
	"context"
	"errors"
	"log/slog"
	"sync"

	"github.com/peerfray/peerfray/engine/online/internal/meeting"
	"github.com/peerfray/peerfray/transport/signal"
)

// Check reports whether players could meet on a relay. It sends one event, as a knock would, and
// waits for the relay to pass it back.
func Check(ctx context.Context, relay string) error {
	place, err := meeting.NewPlace([]string{relay})
	if err != nil {
		return err
	}
	b := newBoard(meeting.Config{Place: place, Log: slog.New(slog.DiscardHandler)})
	passed := errors.New("it passed the event on")
	ctx, end := context.WithCancelCause(ctx)
	defer end(nil)
	ctx, cancel := context.WithTimeoutCause(ctx, signal.AnswerTime+echoTime, errors.New(place.Relays[0]+": it did not pass an event on"))
	defer cancel()
	post := sync.OnceFunc(func() { b.Post(nil) })
	b.Run(ctx, func([]byte) { end(passed) }, func(status meeting.Status) {
		if status.Usable {
			post()
		} else if status.Err != nil {
			end(status.Err)
		}
	})
	if err := context.Cause(ctx); !errors.Is(err, passed) {
		return err
	}
	return nil
}
