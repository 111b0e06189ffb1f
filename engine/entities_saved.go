package engine

import (
	"maps"
	"slices"

	"github.com/peerfray/peerfray/engine/internal/rules"
)

var (
	_ rules.Register = (*register)(nil)
	_ savedFeed      = (*feed[int])(nil)
)

// savedFeed is a feed as a save needs it. The log has each entity's value only as of its last
// change of owner.
type savedFeed interface {
	// newestPacked returns nil if this peer has no value but the log's.
	newestPacked(m *Match, id EntityID) []byte
}

func (f *feed[T]) newestPacked(m *Match, id EntityID) []byte {
	if f.reconcile(m); f.entities[id] == nil {
		return nil
	}
	return f.entities[id].body
}

// Rewrite is for [rules.Register].
func (r *register) Rewrite(with func(entity uint64, value []byte) ([]byte, error)) (err error) {
	for _, id := range slices.Sorted(maps.Keys(r.Tenures)) {
		t := r.Tenures[id]
		if t.Value, err = with(uint64(id), t.Value); err != nil {
			return err
		}
		r.Tenures[id] = t
	}
	return nil
}
