package chat

import "github.com/peerfray/peerfray/engine"

func (s *sharedState) canMute(at engine.Context, m setMute) error {
	switch player, present := find(at, m.Player); {
	case !m.Muted:
	case !present:
		return engine.ErrNoSuchPlayer
	case player.Admin:
		return errAdminMute
	case len(s.Muted) >= maxMuted:
		return engine.ErrTooLarge
	}
	return nil
}

func (s *sharedState) mute(at engine.Context, m setMute) {
	if delete(s.Muted, m.Player); m.Muted {
		player, _ := find(at, m.Player)
		s.Muted[m.Player] = player.Name
	}
}
