package arena

import (
	"fmt"
	"slices"
	"time"

	"github.com/peerfray/peerfray/engine"
	"github.com/peerfray/peerfray/msgs/world"
)

// Phase is how far a round has got. A phase ends by a deadline in the state, so all peers change
// at the same entry, and a change of host delays nothing by more than the election.
type Phase uint8

// The phases, in order. After Scores comes the next level's Countdown.
const (
	Lobby Phase = iota
	Countdown
	Playing
	Scores
)

func (p Phase) String() string {
	return [...]string{"lobby", "countdown", "playing", "scores"}[min(p, Scores)]
}

const (
	// lobbyWait is how long the first who is ready waits for the rest.
	lobbyWait     = time.Minute
	countdownTime = 3 * time.Second
	scoresTime    = 10 * time.Second
)

func newWorld(options Options) World {
	w := World{Levels: options.Levels, Rules: options.Rules, Net: options.Net}
	if w.layOut(); !options.Lobby {
		w.begin(0)
	}
	return w
}

// layOut starts a round on the present level.
func (w *World) layOut() {
	level := w.Level()
	w.Round++
	w.Mines, w.BountyDue, w.Teams = nil, 0, [world.MaxTeams]Team{}
	w.Doors, w.RearmAt = make([]Doorway, len(level.Doors)), make([]time.Duration, len(level.Triggers))
	w.Variables, w.Weather = slices.Clone(level.Variables), make([]world.Weather, len(level.Rooms))
	for i := range w.Fighters {
		f := &w.Fighters[i]
		f.Score, f.Kills, f.Deaths, f.Ready = 0, 0, 0, false
	}
	w.placeItems()
	w.placePrizes()
	w.arrangeTeams()
}

func (w *World) nextPhase(now time.Duration) {
	switch w.Phase {
	case Scores:
		w.LevelIndex = uint8((int(w.LevelIndex) + 1) % len(w.Levels))
		w.layOut()
		fallthrough
	case Lobby:
		w.Phase, w.PhaseEnds = Countdown, now+countdownTime
	case Countdown:
		w.begin(w.PhaseEnds)
	case Playing:
		w.end(now)
	}
}

func (w *World) begin(now time.Duration) {
	if w.Phase, w.PhaseEnds = Playing, 0; w.Rules.Seconds > 0 {
		w.PhaseEnds = now + time.Duration(w.Rules.Seconds)*time.Second
	}
	w.announce(RoundBegan, 0, 0)
}

func (w *World) end(now time.Duration) {
	w.Phase, w.PhaseEnds, w.BountyDue = Scores, now+scoresTime, 0
	for i := range w.Fighters {
		w.Fighters[i].Ready = false
	}
	who, team := w.ahead()
	w.announce(RoundEnded, who, team)
}

// Leader returns the team that is ahead or, with no teams, the player. In a draw both are zero.
// During [Scores] it returns the round's winner, whoever has left or stopped fighting since.
func (w *World) Leader() (world.Seat, world.Team) {
	for _, a := range slices.Backward(w.News) {
		if w.Phase == Scores && a.Kind == RoundEnded {
			return a.Who, a.Team
		}
	}
	return w.ahead()
}

func (w *World) ahead() (world.Seat, world.Team) {
	scores := map[int][]int{}
	best, teams := 0, int(w.Rules.TeamCount())
	enter := func(index, score int) {
		if scores[score] = append(scores[score], index+1); len(scores) == 1 || score > best {
			best = score
		}
	}
	for i := range teams {
		enter(i, w.Teams[i].Score)
	}
	for i := range w.Fighters {
		if teams == 0 && w.Fighters[i].Active() {
			enter(i, w.Fighters[i].Score)
		}
	}
	switch {
	case len(scores[best]) != 1:
		return 0, 0
	case teams > 0:
		return 0, world.Team(scores[best][0])
	}
	return world.Seat(scores[best][0]), 0
}

// checkReady cuts a wait short once there are two to fight and all who will are ready.
func (w *World) checkReady(now time.Duration) {
	ready := w.count(func(f *Fighter) bool { return f.Active() && f.Ready })
	switch {
	case w.Phase != Lobby && w.Phase != Scores:
	case ready >= 2 && ready == w.count((*Fighter).Active):
		w.nextPhase(now)
	case w.Phase == Lobby && ready == 0:
		w.PhaseEnds = 0
	case w.Phase == Lobby && w.PhaseEnds == 0:
		w.PhaseEnds = now + lobbyWait
	}
}

// stopCountdown goes back to the lobby, for a player who is no longer ready. It is an action of its
// own because recorded matches hold changes of status that stopped nothing.
type stopCountdown struct{}

func (w *World) canStopCountdown(at engine.Context, _ stopCountdown) error {
	if f := &w.Fighters[at.Player.Seat]; !w.leavingLobby() || !f.Active() || f.Ready {
		return invalid("no countdown waits for this player")
	}
	return nil
}

func (w *World) stopCountdown(at engine.Context, _ stopCountdown) {
	w.Phase, w.PhaseEnds = Lobby, 0
	w.checkReady(at.Time)
}

// leavingLobby tells the lobby's countdown from those of later rounds, which wait for nobody.
func (w *World) leavingLobby() bool { return w.Phase == Countdown && w.Round == 1 }

func (w *World) canSetStatus(_ engine.Context, status world.Status) error {
	if teams := w.Rules.TeamCount(); status.Team > teams {
		return invalid(fmt.Sprintf("the match has %d teams", teams))
	}
	return nil
}

func (w *World) setStatus(at engine.Context, status world.Status) {
	seat, f := SeatOf(at.Player), &w.Fighters[at.Player.Seat]
	switchesTeam := status.Team != 0 && status.Team != f.Team
	if f.Fighting && (!status.Fighting || switchesTeam) {
		w.returnItems(seat, at.Time)
	}
	switch {
	case f.Fighting && !status.Fighting:
		w.announce(StartedWatching, seat, 0)
	case !f.Fighting && status.Fighting && f.Watched:
		w.announce(StoppedWatching, seat, 0)
	}
	f.Watched = f.Watched || f.Fighting && !status.Fighting
	if f.Fighting, f.Ready = status.Fighting, status.Ready; switchesTeam {
		f.Team = status.Team
		w.announce(JoinedTeam, seat, f.Team)
	}
	w.arrangeTeams()
	w.checkReady(at.Time)
}

func (w *World) canChooseBike(_ engine.Context, choice world.BikeNum) error {
	if choice.Bike >= world.Bikes {
		return invalid(fmt.Sprintf("there are %d bikes", world.Bikes))
	}
	return nil
}

func (w *World) chooseBike(at engine.Context, choice world.BikeNum) {
	w.Fighters[at.Player.Seat].Bike = choice.Bike
}

func (w *World) setNet(_ engine.Context, settings world.NetSettings) { w.Net = settings }

func (w *World) canStartRound(_ engine.Context, round world.NewRound) error {
	if int(round.Level) >= len(w.Levels) {
		return invalid(fmt.Sprintf("there are %d levels", len(w.Levels)))
	}
	return round.Rules.Check()
}

func (w *World) startRound(at engine.Context, round world.NewRound) {
	w.Rules, w.LevelIndex, w.Phase, w.PhaseEnds = round.Rules, round.Level, Countdown, at.Time+countdownTime
	w.layOut()
}
