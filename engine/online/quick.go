package online

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/peerfray/peerfray/engine"
	"github.com/peerfray/peerfray/engine/internal/rules"
	"github.com/peerfray/peerfray/msgs"
)

const (
	// lookAgainAfter spaces out the lists of a player who waits for another's bid.
	lookAgainAfter = 100 * time.Millisecond
	// A bid that is still there after bidPatience lists is a stalled program's.
	bidPatience = 15
	// maxUnreached bounds the matches that are tried and cannot be reached, at some ten seconds each.
	maxUnreached = 2
)

// Quick joins the fullest match that has room, on Options.Tracker or else on the LAN, or founds
// one with Options.Match. Players who ask at the same moment end up together. The context bounds
// only the call.
//
// It considers matches of the same game and version. With a Password it considers only those that
// have one, and otherwise only those that have none. A match that turns this player away, or
// cannot be reached, is passed over.
func Quick(ctx context.Context, game *engine.Game, options Options) (*engine.Match, error) {
	switch {
	case options.Match.Unlisted:
		return nil, errors.New("a quick match cannot be unlisted: nobody would find it")
	case options.Tracker == "" && !options.searchesLAN():
		return nil, errors.New("a quick match needs a tracker, since a peer on loopback or a relay-only one does not search the LAN")
	}
	q := &quickMatch{game: game, options: options, passed: map[msgs.Code]bool{}, waited: map[msgs.Code]int{}}
	defer q.withdraw()
	for {
		open, bids, err := q.look(ctx)
		if err != nil {
			return nil, err
		}
		var match *engine.Match
		if len(open) > 0 {
			match, err = q.join(ctx, slices.MinFunc(open, fullestFirst).Code)
		} else {
			match, err = q.compete(ctx, bids)
		}
		if match != nil || err != nil {
			return match, err
		}
	}
}

// quickMatch is one player's search. When there is nothing to join, the players who are searching
// must agree on one founder, with only the list between them. So each founds a match and lists it
// as a bid, which is a listing with no players. A bid gives way to any with a lower code, and
// becomes a match once it is alone in the list. Of two bidders, the later is sure to see the other.
// This is Burns' mutual exclusion, and asks nothing new of a tracker.
type quickMatch struct {
	game    *engine.Game
	options Options

	bid       *driver            // this player's, if it has one
	waited    map[msgs.Code]int  // the lists for which each bid has held this player up
	passed    map[msgs.Code]bool // matches and bids that are of no use
	unreached int
}

func isBid(l Listing) bool { return l.Players == 0 }

func fullestFirst(a, b Listing) int {
	return cmp.Or(cmp.Compare(b.Players, a.Players), cmp.Compare(a.Code, b.Code))
}

// look returns the matches worth trying, and the bids in order of code.
func (q *quickMatch) look(ctx context.Context) (open []Listing, bids []msgs.Code, err error) {
	game := (*rules.Opaque)(q.game).Unwrap()
	listings, err := listAll(ctx, q.options.Tracker, Filter{Game: game.Name, Version: game.Version})
	if q.options.Tracker == "" && errors.Is(err, msgs.ErrUnreachable) {
		err = nil // a match behind a firewall is one more that cannot be joined
	}
	for _, l := range listings {
		switch {
		case q.passed[l.Code] || l.Password != (q.options.Password != ""):
		case isBid(l):
			if q.waited[l.Code] < bidPatience {
				bids = append(bids, l.Code)
			}
		case l.Players < l.MaxPlayers && q.unreached < maxUnreached:
			open = append(open, l)
		}
	}
	return open, bids, cmp.Or(context.Cause(ctx), err)
}

// join returns neither a match nor an error if another match may do better.
func (q *quickMatch) join(ctx context.Context, code msgs.Code) (*engine.Match, error) {
	q.withdraw()
	match, err := Join(ctx, q.game, string(code), q.options)
	if _, refused := errors.AsType[*msgs.Refusal](err); !refused {
		return match, err
	}
	if q.passed[code] = true; errors.Is(err, msgs.ErrNoRoute) || errors.Is(err, msgs.ErrUnreachable) {
		q.unreached++
	}
	if q.options.Log != nil {
		q.options.Log.Warn("passing over a match", "code", code, "error", err)
	}
	return nil, nil
}

// compete makes this player's next move, and returns its match once it is the one to found.
func (q *quickMatch) compete(ctx context.Context, bids []msgs.Code) (*engine.Match, error) {
	if q.bid == nil && len(bids) == 0 {
		return nil, q.placeBid(ctx)
	}
	if q.bid != nil {
		own := msgs.Code(q.bid.match.Code())
		switch {
		// A list that lacks this bid is out of date, as a cluster's can be. A machine that does not
		// hear its own mDNS never sees it.
		case len(bids) == 1 && bids[0] == own, len(bids) == 0 && q.options.Tracker == "", len(bids) == 0 && q.waited[own] >= bidPatience:
			return q.found(), nil
		case len(bids) == 0:
			q.waited[own]++
		case bids[0] < own:
			q.withdraw()
		}
		bids = slices.DeleteFunc(bids, func(code msgs.Code) bool { return code == own })
	}
	for _, code := range bids {
		q.waited[code]++
	}
	select {
	case <-time.After(lookAgainAfter):
		return nil, nil
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}

func (q *quickMatch) placeBid(ctx context.Context) error {
	options := q.options
	options.bid = true
	d, err := start(ctx, q.game, nil, options)
	if err == nil {
		_, err = d.await(ctx)
	}
	if err == nil {
		q.bid = d
	}
	return err
}

func (q *quickMatch) withdraw() {
	if q.bid != nil {
		q.passed[msgs.Code(q.bid.match.Code())] = true // the list may be slow to forget it
		q.bid.match.Close()
		q.bid = nil
	}
}

// found turns the bid into a match.
func (q *quickMatch) found() *engine.Match {
	d := q.bid
	q.bid = nil
	d.change(func() { d.bidding, d.revision = false, 0 })
	return d.match
}
