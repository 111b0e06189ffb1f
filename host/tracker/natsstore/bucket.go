package natsstore

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/peerfray/peerfray/host"
	"github.com/peerfray/peerfray/msgs"
)

const (
	// A bucket is a stream with a subject for each key.
	streamName  = "KV_" + bucketName
	keySubjects = "$KV." + bucketName + "."

	// openTime outlasts a cluster's start, or its loss of a server. Each try gets setUpTime of it.
	openTime  = 30 * time.Second
	setUpTime = 5 * time.Second
	// stallTime is how long a request may go unanswered before the bucket is taken to be out of service.
	stallTime = time.Second

	// clusterReplicas is the fewest that outlive any one server.
	clusterReplicas = 3

	// JetStream's codes for a cluster with too few servers for the replicas.
	codeNoPeers               jetstream.ErrorCode = 10005
	codeInsufficientResources jetstream.ErrorCode = 10023
)

var (
	errConflict     = errors.New("another update came first")
	errOutOfService = errors.New("the bucket in NATS is out of service")
)

// bucket is the key-value bucket. After a failure it refuses every request at once until it is
// found to work again, since a request that waits holds up its client's signalling.
type bucket struct {
	log      *slog.Logger
	streams  jetstream.JetStream
	leader   nats.JetStreamManager // reads from the leader; KeyValue.Get may ask a replica that is behind
	replicas int
	// optional says that the operator did not ask for the replicas, so that one will do.
	optional bool

	values jetstream.KeyValue
	broken atomic.Bool
	failed chan error

	cancel    context.CancelFunc
	repairing sync.WaitGroup
}

// openBucket makes the bucket if need be, and shows each of its values to found.
func openBucket(conn *nats.Conn, replicas int, log *slog.Logger, found func(msgs.Code, []byte, uint64)) (_ *bucket, err error) {
	b := &bucket{log: log, replicas: max(replicas, 1), optional: replicas == 0, failed: make(chan error, 1)}
	version, clustered := conn.ConnectedServerVersion(), conn.ConnectedClusterName() != ""
	switch {
	case replicas > 1 && !replicatesSafely(version):
		return nil, fmt.Errorf("replicas need nats-server 2.11 or later, and this is %s, on which two hosts could get one lease", version)
	case replicas == 0 && clustered && replicatesSafely(version):
		b.replicas = clusterReplicas
	}
	if b.streams, err = jetstream.New(conn); err != nil {
		return nil, err
	}
	if b.leader, err = conn.JetStream(); err != nil {
		return nil, err
	}
	for end := time.Now().Add(openTime); ; time.Sleep(retryEvery) {
		if err = b.load(found); err == nil || !clustered || time.Now().After(end) {
			break
		}
		log.Info("waiting for the NATS cluster", "error", err)
	}
	switch {
	case errors.Is(err, jetstream.ErrJetStreamNotEnabled), errors.Is(err, jetstream.ErrJetStreamNotEnabledForAccount):
		return nil, fmt.Errorf("cannot keep matches in NATS, which needs JetStream (nats-server -js): %w", err)
	case err != nil:
		return nil, fmt.Errorf("cannot keep matches in NATS on %d servers: %w", b.replicas, err)
	}
	ctx, cancel := context.WithCancel(context.Background())
	b.cancel = cancel
	b.repairing.Go(func() { b.repairUntil(ctx) })
	return b, nil
}

// replicatesSafely reports whether a server orders the swaps of a replicated bucket. Older ones
// could let two that were in flight together both succeed.
func replicatesSafely(version string) bool {
	var major, minor int
	_, _ = fmt.Sscanf(version, "%d.%d", &major, &minor) // an unreadable version counts as old
	return cmp.Or(cmp.Compare(major, 2), cmp.Compare(minor, 11)) >= 0
}

func (b *bucket) close() {
	b.cancel()
	b.repairing.Wait()
}

func (b *bucket) create(ctx context.Context) (jetstream.KeyValue, error) {
	config := jetstream.KeyValueConfig{Bucket: bucketName, TTL: host.LeaseMemory, Storage: jetstream.MemoryStorage, Replicas: b.replicas}
	if b.optional && b.replicas == 1 {
		return b.findOrCreate(ctx, config)
	}
	values, err := b.streams.CreateOrUpdateKeyValue(ctx, config)
	if refusal, ok := errors.AsType[*jetstream.APIError](err); ok && b.optional &&
		(refusal.ErrorCode == codeNoPeers || refusal.ErrorCode == codeInsufficientResources) {
		b.log.Warn("the NATS cluster cannot keep more copies of the leases now", "error", err)
		config.Replicas = 1
		return b.findOrCreate(ctx, config)
	}
	return values, err
}

// findOrCreate never takes replicas from a bucket that has them.
func (b *bucket) findOrCreate(ctx context.Context, config jetstream.KeyValueConfig) (jetstream.KeyValue, error) {
	values, err := b.streams.CreateKeyValue(ctx, config)
	if errors.Is(err, jetstream.ErrBucketExists) {
		return b.streams.KeyValue(ctx, bucketName)
	}
	return values, err
}

func (b *bucket) load(found func(msgs.Code, []byte, uint64)) (err error) {
	ctx, cancel := context.WithTimeout(context.Background(), setUpTime)
	defer cancel()
	if b.values, err = b.create(ctx); err != nil {
		return err
	}
	watcher, err := b.values.WatchAll(ctx, jetstream.IgnoreDeletes())
	if err != nil {
		return err
	}
	defer stop(watcher)
	for {
		select {
		case entry := <-watcher.Updates():
			if entry == nil { // it marks the end of what was there already
				return ctx.Err()
			}
			found(msgs.Code(entry.Key()), entry.Value(), entry.Revision())
		case <-ctx.Done():
			return ctx.Err()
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

// get returns a revision of zero for a key that has no value.
func (b *bucket) get(ctx context.Context, code msgs.Code) (value []byte, revision uint64, err error) {
	err = b.request(ctx, func() (err error) {
		value, revision, err = b.read(ctx, string(code))
		return err
	})
	return value, revision, err
}

func (b *bucket) read(ctx context.Context, key string) (value []byte, revision uint64, err error) {
	message, err := b.leader.GetLastMsg(streamName, keySubjects+key, nats.Context(ctx))
	switch {
	case errors.Is(err, nats.ErrMsgNotFound):
		return nil, 0, nil
	case err != nil:
		return nil, 0, err
	}
	return message.Data, message.Sequence, nil
}

// swap fails with errConflict unless the key still has the revision. It returns the new one.
func (b *bucket) swap(ctx context.Context, code msgs.Code, value []byte, revision uint64) (next uint64, err error) {
	err = b.request(ctx, func() (err error) {
		if next, err = b.values.Update(ctx, string(code), value, revision); errors.Is(err, jetstream.ErrKeyRevisionMismatch) {
			return errConflict
		}
		return err
	})
	return next, err
}

// request puts the bucket out of service if it fails, unless that is only because the caller has
// gone or had little time left.
func (b *bucket) request(ctx context.Context, send func() error) error {
	if b.broken.Load() {
		return errOutOfService
	}
	began := time.Now()
	err := send()
	excused := errors.Is(err, errConflict) || ctx.Err() != nil && time.Since(began) < stallTime
	if err != nil && !excused && b.broken.CompareAndSwap(false, true) {
		b.failed <- err
	}
	return err
}

func (b *bucket) repairUntil(ctx context.Context) {
	for {
		select {
		case err := <-b.failed:
			b.log.Warn("no lease is granted until the bucket in NATS is back", "error", err)
		case <-ctx.Done():
			return
		}
		for err := b.repair(ctx); err != nil; err = b.repair(ctx) {
			b.log.Debug("no bucket", "error", err)
			select {
			case <-time.After(retryEvery):
			case <-ctx.Done():
				return
			}
		}
		b.broken.Store(false)
		b.log.Info("the bucket in NATS is back")
	}
}

// repair asks the bucket for a value, and makes it again if a server's restart has lost it.
func (b *bucket) repair(ctx context.Context) error {
	asking, cancel := context.WithTimeout(ctx, stallTime)
	defer cancel()
	_, _, err := b.read(asking, "probe")
	if errors.Is(err, nats.ErrStreamNotFound) {
		making, cancel := context.WithTimeout(ctx, setUpTime)
		defer cancel()
		_, err = b.create(making) // the handle that there is knows it by name
	}
	return err
}
