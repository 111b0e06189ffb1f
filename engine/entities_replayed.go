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

// retrace is change for a playback, whose updates run ahead of its entries. It is called at each
// poll and takes nothing from the track, so an entity is the same after a seek as after playing there.
func (f *feed[T]) retrace(m *Match, id EntityID, tenure tenure) {
	m.handle.Lock()
	defer m.handle.Unlock()
	t := f.entities[id]
	trail, owners := m.handle.Peer.Trail(tenure.Owner, f.key(id), tenure.Value, m.polledClock)
	if owners && t.followed && t.owner.Player == tenure.Owner {
		return // take has kept it up
	}
	t.owner, t.followed = msgs.Contact{Player: tenure.Owner}, owners
	for i := range trail {
		f.record(m, t, &trail[i])
	}
}
