// Package natsstore lets several trackers act as one, through a NATS server with JetStream.
//
// Records are in a key-value bucket and change by compare-and-swap, so two trackers never
// grant one lease to different hosts. Each tracker mirrors the bucket, and answers lists from
// its own memory. Parcels are plain NATS messages.
package natsstore

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/peerfray/peerfray/host"
	"github.com/peerfray/peerfray/host/tracker/store"
	"github.com/peerfray/peerfray/msgs"
	"github.com/peerfray/peerfray/transport/signal"
)

const (
	// The names hold the version of the records and parcels.
	bucketName = "peerfray-v1"
	subjects   = "peerfray.v1."

	// retryEvery is the pause before another try at a server or bucket that is missing.
	retryEvery = 500 * time.Millisecond
	// setUpTime bounds making the bucket, which a cluster of servers has to agree on.
	setUpTime = 10 * time.Second
	// maxSwaps is enough for a whole roster to pledge at the same moment, twice.
	maxSwaps = 2 * msgs.MaxPlayers
)

var recordShape = msgs.MustShape[store.Record]()

// Store is a [store.Store]. It must be closed.
type Store struct {
	log      *slog.Logger
	conn     *nats.Conn
	replicas int
	mirror   store.Memory

	bucket atomic.Pointer[jetstream.KeyValue] // nil while it is being set up again
	lost   chan struct{}                      // the bucket may be gone

	cancel  context.CancelFunc
	keeping sync.WaitGroup
}

// Open connects to NATS at one or more comma-separated URLs, and returns once it has every
// record. The bucket is kept on so many servers. From then on it reconnects by itself.
func Open(urls string, replicas int, log *slog.Logger) (*Store, error) {
	s := &Store{log: log, replicas: replicas, lost: make(chan struct{}, 1)}
	var err error
	s.conn, err = nats.Connect(urls, nats.Name("peerfray-tracker"), nats.NoEcho(), nats.NoCallbacksAfterClientClose(),
		nats.MaxReconnects(-1), nats.ReconnectWait(retryEvery), nats.ReconnectBufSize(-1), // old signalling only does harm
		nats.DisconnectErrHandler(func(_ *nats.Conn, err error) { log.Warn("lost NATS", "error", err) }),
		nats.ErrorHandler(func(_ *nats.Conn, _ *nats.Subscription, err error) { log.Warn("NATS complains", "error", err) }),
		nats.ReconnectHandler(func(*nats.Conn) { s.doubt() }))
	if err != nil {
		return nil, fmt.Errorf("cannot reach NATS: %w", err)
	}
	ctx, cancel := context.WithCancel(context.Background())
	s.cancel = cancel
	watcher, err := s.setUp(ctx)
	if err != nil {
		s.Close()
		return nil, fmt.Errorf("cannot keep matches in NATS, which needs JetStream (nats-server -js): %w", err)
	}
	s.keeping.Go(func() { s.keep(ctx, watcher) })
	return s, nil
}

// Close disconnects.
func (s *Store) Close() {
	s.cancel()
	s.conn.Close()
	s.keeping.Wait()
}

func (s *Store) doubt() {
	select {
	case s.lost <- struct{}{}:
	default:
	}
}

// setUp makes the bucket if need be, and fills the mirror.
func (s *Store) setUp(ctx context.Context) (jetstream.KeyWatcher, error) {
	making, cancel := context.WithTimeout(ctx, setUpTime)
	defer cancel()
	stream, err := jetstream.New(s.conn)
	if err != nil {
		return nil, err
	}
	bucket, err := stream.CreateOrUpdateKeyValue(making, jetstream.KeyValueConfig{
		Bucket: bucketName, TTL: host.LeaseMemory, Storage: jetstream.MemoryStorage, Replicas: s.replicas,
	})
	if err != nil {
		return nil, err
	}
	watcher, err := bucket.WatchAll(ctx, jetstream.IgnoreDeletes())
	if err != nil {
		return nil, err
	}
	for {
		select {
		case entry := <-watcher.Updates():
			if entry == nil { // it marks the end of what was there already
				s.bucket.Store(&bucket)
				return watcher, nil
			}
			s.reflect(entry)
		case <-making.Done():
			stop(watcher)
			return nil, making.Err()
		}
	}
}

// stop drains the watcher too, whose goroutine may be waiting to hand over an entry.
func stop(watcher jetstream.KeyWatcher) {
	go func() {
		for range watcher.Updates() {
		}
	}()
	_ = watcher.Stop() // it fails if the server has forgotten the watcher already
}

// keep follows the bucket, and sets it up again after a server's restart has emptied its memory.
func (s *Store) keep(ctx context.Context, watcher jetstream.KeyWatcher) {
	for ctx.Err() == nil {
		s.follow(ctx, watcher)
		s.bucket.Store(nil)
		stop(watcher)
		for ctx.Err() == nil {
			var err error
			if watcher, err = s.setUp(ctx); err == nil {
				s.log.Info("NATS is back")
				break
			}
			s.log.Debug("no bucket", "error", err)
			select {
			case <-time.After(retryEvery):
			case <-ctx.Done():
			}
		}
	}
}

func (s *Store) follow(ctx context.Context, watcher jetstream.KeyWatcher) {
	for {
		select {
		case entry := <-watcher.Updates():
			if entry == nil {
				return
			}
			s.reflect(entry)
		case <-s.lost:
			return
		case <-ctx.Done():
			return
		}
	}
}

// decode takes a record that it cannot read for none, so that the next heartbeat replaces it.
func (s *Store) decode(entry jetstream.KeyValueEntry) store.Record {
	record, err := recordShape.Decode(entry.Value())
	if err != nil {
		s.log.Warn("a record in NATS is damaged", "code", entry.Key(), "error", err)
		return store.Record{Revision: entry.Revision()}
	}
	record.(*store.Record).Revision = entry.Revision()
	return *record.(*store.Record)
}

func (s *Store) reflect(entry jetstream.KeyValueEntry) {
	record := s.decode(entry)
	if err := s.mirror.Update(context.Background(), msgs.Code(entry.Key()), func(r *store.Record) bool { *r = record; return true }); err != nil {
		s.log.Debug("a match is left out of the list", "error", err)
	}
}

// Update implements [store.Store].
func (s *Store) Update(ctx context.Context, code msgs.Code, change func(*store.Record) bool) error {
	bucket := s.bucket.Load()
	if bucket == nil || !s.conn.IsConnected() {
		return errDown
	}
	err := s.update(ctx, *bucket, code, change)
	if errors.Is(err, nats.ErrNoResponders) || errors.Is(err, jetstream.ErrNoStreamResponse) || errors.Is(err, jetstream.ErrStreamNotFound) {
		s.doubt()
	}
	return err
}

// update first tries the mirror's copy, which spares nearly every heartbeat a round trip. Only
// a swap that succeeds proves that copy to have been the newest.
func (s *Store) update(ctx context.Context, bucket jetstream.KeyValue, code msgs.Code, change func(*store.Record) bool) error {
	var record store.Record
	_ = s.mirror.Update(ctx, code, func(r *store.Record) bool { record = *r; return false }) // reading cannot fail
	for try := range maxSwaps {
		if revision := record.Revision; change(&record) {
			if err := swap(ctx, bucket, code, &record, revision); !errors.Is(err, jetstream.ErrKeyExists) {
				return err
			}
		} else if try > 0 {
			return nil
		}
		switch entry, err := bucket.Get(ctx, string(code)); {
		case err == nil:
			record = s.decode(entry)
		case errors.Is(err, jetstream.ErrKeyNotFound):
			record = store.Record{}
		default:
			return err
		}
	}
	return errors.New("other updates kept coming first")
}

// swap fails with [jetstream.ErrKeyExists] unless the bucket still has the revision, or has
// nothing if that is zero.
func swap(ctx context.Context, bucket jetstream.KeyValue, code msgs.Code, record *store.Record, revision uint64) error {
	value, err := recordShape.Encode(record)
	switch {
	case err != nil:
	case revision == 0:
		_, err = bucket.Create(ctx, string(code), value)
	default:
		_, err = bucket.Update(ctx, string(code), value, revision)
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

var errDown = errors.New("NATS cannot be reached")

// Err implements [store.Store].
func (s *Store) Err() error {
	if s.bucket.Load() == nil || !s.conn.IsConnected() {
		return errDown
	}
	return nil
}
