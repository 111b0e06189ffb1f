package tracker

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/peerfray/peerfray/host"
	"github.com/peerfray/peerfray/host/tracker/store"
	"github.com/peerfray/peerfray/msgs"
	"github.com/peerfray/peerfray/transport/signal"
)

var errNotMember = errors.New("a heartbeat or a pledge needs proof of membership")

// update only counts and logs a failure. While the store is down signalling goes on, and
// heartbeats repeat until it is back.
func (t *Tracker) update(ctx context.Context, code msgs.Code, change func(*store.Record) bool) (done bool) {
	ctx, cancel := context.WithTimeout(ctx, storeTime)
	defer cancel()
	err := t.options.Store.Update(ctx, code, change)
	if err != nil && !errors.Is(err, context.Canceled) {
		t.counts.storeErrors.Add(1)
		t.options.Log.Debug("the store failed", "code", code, "error", err)
	}
	return err == nil
}

// isRecorded asks the store itself, for a match so new that this tracker's view lacks it.
func (t *Tracker) isRecorded(c *client, code msgs.Code) (found bool) {
	return t.update(c.ctx, code, func(record *store.Record) bool {
		found = record.Lease.Remembered(store.Now())
		return false
	}) && found
}

func readEpoch(e signal.Epoch) (msgs.Epoch, error) {
	if e.Counter == 0 || len(e.Host) != len(msgs.PlayerID{}) {
		return msgs.Epoch{}, msgs.ErrInvalid.Because("an epoch needs a counter and its host's key")
	}
	return msgs.Epoch{Counter: e.Counter, Host: msgs.PlayerID(e.Host)}, nil
}

func readRoster(keys [][]byte) (roster []msgs.PlayerID, err error) {
	for _, key := range keys {
		if len(key) != len(msgs.PlayerID{}) || len(keys) > msgs.MaxPlayers {
			return nil, msgs.ErrInvalid.Because(fmt.Sprintf("a roster is up to %d players' keys", msgs.MaxPlayers))
		}
		roster = append(roster, msgs.PlayerID(key))
	}
	return roster, nil
}

func (t *Tracker) heartbeat(c *client, r *room, beat *signal.Heartbeat) error {
	epoch, badEpoch := readEpoch(beat.Epoch)
	roster, badRoster := readRoster(beat.Roster)
	door := t.options.Door
	switch {
	case !c.member:
		return errNotMember
	case badEpoch != nil || badRoster != nil:
		return errors.Join(badEpoch, badRoster)
	case len(beat.Address) > signal.MaxAddress:
		return msgs.ErrTooLarge.Because(fmt.Sprintf("an address holds %d bytes", signal.MaxAddress))
	case door == nil && epoch.Host != c.player:
		return errors.New("only an epoch's host may claim the listing for it")
	case !c.claims.Allow():
		return nil
	}
	t.counts.heartbeats.Add(1)
	claimed := store.Record{Holder: c.address, Listing: beat.Listing, Shown: !beat.Unlisted}
	claimed.Listing.Code = r.code
	claimed.Listing.Clean()

	var lease signal.Lease
	var moved bool
	var now time.Duration
	if !t.update(c.ctx, r.code, func(record *store.Record) (changed bool) {
		now, moved, claimed.Lease = store.Now(), record.Lease.Epoch != epoch, record.Lease
		switch {
		case door == nil:
			changed = claimed.Lease.Claim(epoch, roster, now)
		case c.address == door.Owner: // it is in the match, and knows better than any lease
			changed, claimed.Lease, claimed.Holder = true, host.Lease{Epoch: epoch, Renewed: now}, beat.Address
		}
		if changed {
			*record = claimed
		}
		lease = signal.Lease{Granted: record.Lease.Epoch == epoch, Holder: record.Holder, Epoch: record.Lease.Epoch.Counter}
		return changed
	}) {
		lease = signal.Lease{}
	}
	if lease.Granted {
		t.mutex.Lock()
		r.renewed = now
		t.mutex.Unlock()
		if moved {
			t.options.Log.Info("match listed", "code", r.code, "epoch", epoch.Counter)
		}
	}
	c.send(signal.Packet{Lease: &lease})
	return nil
}

func (t *Tracker) pledge(c *client, r *room, pledged signal.Epoch) error {
	epoch, err := readEpoch(pledged)
	switch {
	case !c.member:
		return errNotMember
	case err == nil && c.claims.Allow():
		t.update(c.ctx, r.code, func(record *store.Record) bool { return record.Lease.Pledge(c.player, epoch) })
	}
	return err
}

// unlist hides a match whose last member here has gone, unless its lease has since been renewed
// elsewhere. The lease itself stays, to fence out stale hosts.
func (t *Tracker) unlist(r *room) {
	t.mutex.Lock()
	renewed := r.renewed
	t.mutex.Unlock()
	if renewed == 0 {
		return
	}
	t.options.Log.Info("match gone", "code", r.code)
	t.update(t.ctx, r.code, func(record *store.Record) bool {
		record.Shown = false
		return record.Lease.Renewed == renewed
	})
}
