package host

import (
	"fmt"
	"slices"
	"time"

	"github.com/peerfray/peerfray/msgs"
)

// applyRequest counts a request, and carries it out if it is an amendment. This is the one
// place where the admin role is checked for the roster.
func (r *Roster) applyRequest(e *msgs.Entry, changes *Changes) *msgs.Refusal {
	request := e.Request
	sender := r.Seated(request.Player, request.Incarnation)
	if sender == nil {
		return msgs.ErrNotPlaying
	}
	sender.Applied = request.Number
	switch amendment, barred := request.Wish.Amendment, r.Barred(request.Player); {
	case barred != nil || amendment == nil:
		return barred
	case amendment.Verb == msgs.Rename:
		return r.rename(sender, amendment.Name, changes)
	case !sender.Admin:
		return msgs.ErrForbidden.Because("only an admin may do that")
	default:
		return r.amend(amendment, e.Time)
	}
}

func (r *Roster) rename(m *Member, name string, changes *Changes) *msgs.Refusal {
	switch {
	case msgs.SameName(name, "") || name != msgs.CleanText(name, msgs.MaxName):
		return msgs.ErrInvalid.Because(fmt.Sprintf("a name is 1 to %d printable characters", msgs.MaxName))
	case r.nameTaken(name, m):
		return msgs.ErrNameTaken
	}
	changes.Renamed = append(changes.Renamed, *m)
	m.Name = name
	return nil
}

func (r *Roster) amend(a *msgs.Amendment, now time.Duration) *msgs.Refusal {
	m := r.Find(a.Player)
	switch {
	case a.Verb == msgs.SetRate:
		settings := r.Settings
		settings.Rate = a.Rate
		if err := ValidateSettings(settings); err != nil {
			return msgs.ErrInvalid.Because(err.Error())
		}
		r.Settings = settings
	case a.Verb == msgs.PassHost:
		if m == nil || !m.Present {
			return msgs.ErrNoSuchPlayer
		}
		r.Preferred = msgs.PlayerID{} // or the role would come straight back
	case a.Verb == msgs.PreferHost:
		if m == nil && a.Player != (msgs.PlayerID{}) {
			return msgs.ErrNoSuchPlayer
		}
		r.Preferred = a.Player
	case a.Verb == msgs.CloseMatch, a.Verb == msgs.OpenMatch:
		r.Closed = a.Verb == msgs.CloseMatch
	case a.Player == r.Founder:
		return msgs.ErrForbidden.Because("the founder cannot be moderated")
	case a.Verb == msgs.Kick, a.Verb == msgs.Ban, a.Verb == msgs.Unban:
		return r.bar(a, now)
	case a.Verb != msgs.Promote && a.Verb != msgs.Demote:
		return msgs.ErrInvalid
	case m == nil:
		return msgs.ErrNoSuchPlayer
	default:
		m.Admin = a.Verb == msgs.Promote
	}
	return nil
}

// bar only records a kick or a ban. The host then logs a leave, so that the voters still
// change one entry at a time.
func (r *Roster) bar(a *msgs.Amendment, now time.Duration) *msgs.Refusal {
	others := slices.DeleteFunc(slices.Clone(r.Bans), func(b Ban) bool { return b.Player == a.Player })
	if a.Verb == msgs.Unban {
		r.Bans = others
		return nil
	}
	if len(others) >= maxBans {
		return msgs.ErrTooLarge.Because(fmt.Sprintf("a match holds at most %d bans", maxBans))
	}
	ban := Ban{Player: a.Player, Until: now + KickBar}
	if m := r.Find(a.Player); m != nil {
		ban.Name = m.Name
	}
	if a.Verb == msgs.Ban || r.Barred(a.Player) == msgs.ErrBanned {
		ban.Until = forever
	}
	r.Bans = slices.Insert(others, len(others), ban)
	return nil
}
