package engine

import (
	"github.com/peerfray/peerfray/engine/internal/core"
	"github.com/peerfray/peerfray/msgs"
)

// Any feed tells a replay which entities' values are still worth keeping.
var _ core.Register = (*feed[int])(nil)

// Exists is for [core.Register].
func (f *feed[T]) Exists(states []any, entity uint64) bool {
	_, exists := states[f.register.index].(*register).Tenures[EntityID(entity)]
	return exists
}

// retrace is change for a playback, whose updates run ahead of its entries. It takes nothing from
// the track, so an entity is the same after a seek as after playing there.
func (f *feed[T]) retrace(m *Match, t *track[T], id EntityID, tenure tenure) {
	t.owner = msgs.Contact{Player: tenure.Owner}
	m.handle.Lock()
	defer m.handle.Unlock()
	for _, sample := range m.handle.Peer.Trail(tenure.Owner, f.key(id), tenure.Value, m.polledClock) {
		f.record(m, t, &sample)
	}
}
