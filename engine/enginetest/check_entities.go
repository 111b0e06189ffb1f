package enginetest

import (
	"bytes"
	"fmt"

	"github.com/peerfray/peerfray/engine/internal/entity"
	"github.com/peerfray/peerfray/msgs"
)

// checkOwner is given each value that a peer streams. The log gives each entity one owner, and
// nobody else may speak for it.
func (r *run) checkOwner(key msgs.ValueKey) {
	if e := r.core.Entities().Find(key); e != nil && e.Owner != r.ID() {
		r.Fail(fmt.Errorf("streamed entity %d of kind %d, which is another's", key.Entity, key.Stream))
	}
}

// entitiesDiffer returns an error until every peer has the same entities, owners and values.
func (s *Sim) entitiesDiffer() error {
	all := func(p *Peer) []*entity.Entity {
		return p.run.core.Entities().Select(func(*entity.Entity) bool { return true })
	}
	hosts := all(s.Host())
	for _, p := range s.Peers() {
		own := all(p)
		if len(own) != len(hosts) || !p.run.frozen && !p.run.core.Entities().Taken() {
			return fmt.Errorf("%s does not have the host's entities", p.Name)
		}
		for i, e := range own {
			switch h := hosts[i]; {
			case e.Key != h.Key || e.Owner != h.Owner || !bytes.Equal(e.Newest().Body, h.Newest().Body):
				return fmt.Errorf("%s and the host differ on entity %d of kind %d", p.Name, e.Key.Entity, e.Key.Stream)
			case e.Owner != p.ID() && p.run.core.Newest(p.ID(), e.Key) != nil:
				return fmt.Errorf("%s still streams entity %d of kind %d, which is another's", p.Name, e.Key.Entity, e.Key.Stream)
			}
		}
	}
	return nil
}
