package arena

import "github.com/peerfray/peerfray/msgs/world"

// Announcement is something that everyone should be told. The game chooses the words.
type Announcement struct {
	Kind Happening
	Who  world.Seat
	// Team is the one that was joined, that won or whose flag it is. The neutral flag has none.
	Team world.Team
}

// Happening is a kind of [Announcement].
type Happening uint8

// The kinds of announcement.
const (
	JoinedTeam Happening = iota
	StartedWatching
	StoppedWatching
	FlagTaken
	FlagScored
	FlagDropped
	FlagReturning // in the hands of its own team
	FlagReturned
	FlagDrifted // home, after lying too long
	FlagEscaped // from a carrier who left
	BountyTaken
	RoundBegan
	RoundEnded // Who or Team won, or neither in a draw
)

// keptNews is more than one entry can announce.
const keptNews = 2 * 16

func (w *World) announce(kind Happening, who world.Seat, team world.Team) {
	if len(w.News) == keptNews {
		w.News = w.News[1:]
	}
	w.News, w.LastNews = append(w.News, Announcement{kind, who, team}), w.LastNews+1
}

// NewsSince returns the announcements after the one with a number, as far as they are kept.
func (w *World) NewsSince(number uint64) []Announcement {
	if number >= w.LastNews {
		return nil
	}
	return w.News[len(w.News)-int(min(w.LastNews-number, uint64(len(w.News)))):]
}
