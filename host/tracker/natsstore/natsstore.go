// Package natsstore lets several trackers act as one, through NATS with JetStream.
//
// Leases are in a key-value bucket and change by compare-and-swap, so two trackers never grant one
// lease to different hosts. All else goes as plain NATS messages, which need no leader: parcels,
// and the changes by which each tracker keeps a copy of every record. So while a cluster of NATS
// servers elects a leader, which takes up to 9 s, no lease is granted, but lists and joins work.
package natsstore

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"strings"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/peerfray/peerfray/host/tracker/store"
	"github.com/peerfray/peerfray/msgs"
	"github.com/peerfray/peerfray/transport/signal"
)

const (
	// The names hold the version of the records and parcels.
	bucketName     = "peerfray-v1"
	subjects       = "peerfray.v1."
	recordSubjects = subjects + "record." // followed by a match's code

	// retryEvery is the pause before another try at a server or bucket that is missing.
	retryEvery = 500 * time.Millisecond
	// A server that loses power closes no connection. It is left for another after maxPings unanswered pings.
	pingEvery = 500 * time.Millisecond
	maxPings  = 4

	// maxSwaps is enough for a whole roster to pledge at the same moment, several times.
	maxSwaps = 8 * msgs.MaxPlayers
	// swapPause is the longest wait before another swap. A replicated bucket refuses all others
	// while one is being copied, so trying again at once would only fail again.
	swapPause = 20 * time.Millisecond
)

var (
	recordShape = msgs.MustShape[store.Record]()

	errDown = errors.New("NATS cannot be reached")
)

// Store is a [store.Store]. It must be closed.
type Store struct {
	log    *slog.Logger
	conn   *nats.Conn
	bucket *bucket
	mirror store.Memory
}

// Open connects to NATS at one or more comma-separated URLs, and returns once it has every
// record. From then on it reconnects by itself.
//
// The bucket is kept on so many servers. Zero means three where NATS can do that, and otherwise
// one. More than one needs nats-server 2.11 or later.
func Open(urls string, replicas int, log *slog.Logger) (*Store, error) {
	conn, err := nats.Connect(urls, nats.Name("peerfray-tracker"), nats.NoEcho(), nats.NoCallbacksAfterClientClose(),
		nats.MaxReconnects(-1), nats.ReconnectWait(retryEvery), nats.ReconnectBufSize(-1), // old signalling only does harm
		nats.PingInterval(pingEvery), nats.MaxPingsOutstanding(maxPings),
		nats.DisconnectErrHandler(func(_ *nats.Conn, err error) { log.Warn("lost NATS", "error", err) }),
		nats.ReconnectHandler(func(conn *nats.Conn) { log.Info("NATS is back", "server", conn.ConnectedAddr()) }),
		nats.ErrorHandler(func(_ *nats.Conn, _ *nats.Subscription, err error) { log.Warn("NATS complains", "error", err) }))
	if err != nil {
		return nil, fmt.Errorf("cannot reach NATS: %w", err)
	}
	s := &Store{log: log, conn: conn}
	if _, err = conn.Subscribe(recordSubjects+"*", s.hearRecord); err == nil {
		s.bucket, err = openBucket(conn, replicas, log, func(code msgs.Code, value []byte, revision uint64) {
			s.reflect(code, s.decode(code, value, revision))
		})
	}
	if err != nil {
		conn.Close()
		return nil, err
	}
	return s, nil
}

// Close disconnects.
func (s *Store) Close() {
	s.conn.Close()
	s.bucket.close()
}

// decode takes a record that it cannot read for none, so that the next heartbeat replaces it.
func (s *Store) decode(code msgs.Code, value []byte, revision uint64) (record store.Record) {
	if decoded, err := recordShape.Decode(value); err == nil {
		record = *decoded.(*store.Record)
	} else if revision != 0 {
		s.log.Warn("a record in NATS is damaged", "code", code, "error", err)
	}
	record.Revision = revision
	return record
}

func (s *Store) hearRecord(message *nats.Msg) {
	if record, err := recordShape.Decode(message.Data); err == nil {
		s.reflect(msgs.Code(strings.TrimPrefix(message.Subject, recordSubjects)), *record.(*store.Record))
	}
}

// reflect drops a record that another has overtaken. The revision alone cannot show that, since
// it starts again in a bucket that was lost.
func (s *Store) reflect(code msgs.Code, record store.Record) {
	if err := s.mirror.Update(context.Background(), code, func(held *store.Record) bool {
		if record.Revision < held.Revision && record.Lease.Renewed <= held.Lease.Renewed {
			return false
		}
		*held = record
		return true
	}); err != nil {
		s.log.Debug("a match is left out of the list", "error", err)
	}
}

func (s *Store) mirrored(code msgs.Code) (record store.Record) {
	_ = s.mirror.Update(context.Background(), code, func(r *store.Record) bool { record = *r; return false }) // reading cannot fail
	return record
}

// share puts a record in every tracker's mirror. If that is lost, the next heartbeat makes up for it.
func (s *Store) share(code msgs.Code, record store.Record) {
	s.reflect(code, record)
	if value, err := recordShape.Encode(&record); err == nil {
		_ = s.conn.Publish(recordSubjects+string(code), value)
	}
}

// Update implements [store.Store]. If the bucket fails, the change is still made to the mirrors,
// which keeps the lists up to date. Such a record keeps the revision that it was made from, so it
// reaches the bucket with a later change only if nothing else has come first.
func (s *Store) Update(ctx context.Context, code msgs.Code, change func(*store.Record) bool) error {
	err := s.update(ctx, code, change)
	if err != nil {
		if record := s.mirrored(code); apply(change, &record) {
			s.share(code, record)
		}
	}
	return err
}

// apply keeps the revision through a change that replaces the whole record.
func apply(change func(*store.Record) bool, record *store.Record) bool {
	revision := record.Revision
	changed := change(record)
	record.Revision = revision
	return changed
}

// update first tries the mirror's copy, which spares nearly every heartbeat a round trip. Only
// a swap that succeeds proves that copy to have been the newest.
func (s *Store) update(ctx context.Context, code msgs.Code, change func(*store.Record) bool) error {
	record := s.mirrored(code)
	for try := range maxSwaps {
		if apply(change, &record) {
			if err := s.swap(ctx, code, record); !errors.Is(err, errConflict) {
				return err
			}
			time.Sleep(rand.N(min(time.Duration(try+1)*time.Millisecond, swapPause)))
		} else if try > 0 {
			return nil
		}
		value, revision, err := s.bucket.get(ctx, code)
		if err != nil {
			return err
		}
		record = s.decode(code, value, revision)
		// A bucket that was lost and made again lacks leases that are still held. A mirrored
		// record with no revision was never granted.
		if held := s.mirrored(code); revision == 0 && held.Revision != 0 {
			record = held
			record.Revision = 0
		}
	}
	return errors.New("other updates kept coming first")
}

func (s *Store) swap(ctx context.Context, code msgs.Code, record store.Record) error {
	value, err := recordShape.Encode(&record)
	if err != nil {
		return err
	}
	if record.Revision, err = s.bucket.swap(ctx, code, value, record.Revision); err == nil {
		s.share(code, record)
	}
	return err
}

// Knows implements [store.Store].
func (s *Store) Knows(code msgs.Code) bool { return s.mirror.Knows(code) }

// List implements [store.Store].
func (s *Store) List(query signal.Query) []signal.Listing { return s.mirror.List(query) }

// Subscribe implements [store.Store].
func (s *Store) Subscribe(topic string, receive func(*store.Parcel)) (cancel func(), err error) {
	subscription, err := s.conn.Subscribe(subjects+topic, func(message *nats.Msg) {
		if parcel := new(store.Parcel); json.Unmarshal(message.Data, parcel) == nil {
			receive(parcel)
		}
	})
	if err != nil {
		return nil, err
	}
	return func() { _ = subscription.Unsubscribe() }, nil // it fails only once the connection is closed
}

// Post implements [store.Store].
func (s *Store) Post(topic string, parcel *store.Parcel) {
	data, _ := json.Marshal(parcel)          // strings and bytes always encode
	_ = s.conn.Publish(subjects+topic, data) // whoever needs it to arrive sends it again
}

// Err implements [store.Store]. A bucket with no leader is not an error here: every tracker would
// fail its health check at once, and a load balancer would turn away joins that can succeed.
func (s *Store) Err() error {
	if !s.conn.IsConnected() {
		return errDown
	}
	return nil
}
