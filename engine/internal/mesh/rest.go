package mesh

import (
	"slices"

	"github.com/peerfray/peerfray/engine/internal/lane"
	"github.com/peerfray/peerfray/msgs"
)

// Stir says that something has happened in the match, so that no session rests for a while.
func (m *Mesh) Stir() { m.stirredAt = m.now.Awake }

// stir keeps this session awake. A host stays awake for everyone, so that it is quickly missed
// while anyone plays.
func (s *Session) stir() {
	if s.stirredAt = s.mesh.now.Awake; s.mesh.beat.Hosting {
		s.mesh.Stir()
	}
}

// Resting reports whether this end's beats have slowed down. They do not for an away peer, whose
// timers are throttled, so that only packets wake it.
func (s *Session) Resting() bool {
	m := s.mesh
	return m.now.Awake-max(s.stirredAt, m.stirredAt) >= restAfter &&
		m.beat.Standing == msgs.Working && !m.beat.Doubts && !m.beat.Away && !s.live.away &&
		s.live.loss <= restLoss && s.outbox.Backlog(lane.Bulk) == 0 && s.Up() && s.linked()
}

// Resting reports whether every session does.
func (m *Mesh) Resting() bool {
	return m.now.Awake-m.stirredAt >= restAfter &&
		!slices.ContainsFunc(m.sessions, func(s *Session) bool { return s.route.exists() && !s.Resting() })
}

// takeBeat stirs the mesh if the owner's beat has changed by more than a check changes it.
func (m *Mesh) takeBeat() {
	before := m.beat
	m.beat = m.config.Owner.Beat()
	before.Held, before.Confirmed, before.CheckIndex, before.CheckTag = m.beat.Held, m.beat.Confirmed, m.beat.CheckIndex, m.beat.CheckTag
	if before != m.beat {
		m.Stir()
	}
}
