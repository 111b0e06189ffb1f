package msgs

import (
	"slices"
	"time"
)

// Bounds on what an entry holds. Texts are counted in bytes.
const (
	// MaxAddress bounds a peer's address, which ends up in everyone's state.
	MaxAddress = 64
	// maxEntryText is more than any name, door or refusal takes once it is cleaned.
	maxEntryText = 4 * maxRefusalMessage
	// maxQuitters is more than the peers that a host can know.
	maxQuitters = 8 * MaxPlayers
	// maxCount is beyond any index, epoch or time that a match reaches, and so far from
	// the end of their types that no arithmetic on one wraps.
	maxCount = 1 << 61
)

// Plausible reports whether a match could have reached an index, an epoch or a time.
func Plausible[T uint64 | time.Duration](count T) bool { return count >= 0 && count < maxCount }

// WellFormed reports whether every part of the entry is within its bound.
func (e *Entry) WellFormed() bool {
	return Plausible(e.Index) && Plausible(e.Epoch.Counter) && Plausible(e.Time) &&
		(e.Join == nil || !e.Join.oversized()) &&
		(e.View == nil || fitRoster(e.View.Roster) && fitRoster(e.View.Voters) && len(e.View.Quit) <= maxQuitters) &&
		(e.Check == nil || len(e.Check.Succession) <= MaxPlayers && Plausible(e.Check.Play)) &&
		(e.Request == nil || e.Request.Wish.WellFormed() &&
			(e.Request.Refusal == nil || max(len(e.Request.Refusal.Code), len(e.Request.Refusal.Message)) <= maxEntryText))
}

func fitRoster(applicants []Applicant) bool {
	return len(applicants) <= MaxPlayers && !slices.ContainsFunc(applicants, Applicant.oversized)
}

func (a Applicant) oversized() bool {
	return len(a.Contact.Address) > MaxAddress || max(len(a.Name), len(a.Door)) > maxEntryText
}

// WellFormed reports whether the wish is small enough to be logged.
func (w *Wish) WellFormed() bool {
	return len(w.Body) <= MaxAction && (w.Amendment == nil || len(w.Amendment.Name) <= maxEntryText)
}
