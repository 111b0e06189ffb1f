package arena

import (
	"cmp"
	"slices"
	"time"

	"github.com/peerfray/peerfray/engine"
	"github.com/peerfray/peerfray/msgs/space"
	"github.com/peerfray/peerfray/msgs/world"
)

const (
	defaultGoalScore     = 5
	defaultBountySeconds = 10
	// A kill also earns these.
	killExperience, killGold = 10, 5
)

// GoalOf returns where a team's goal is, if it has one. In a level with too few goals, spawns
// stand in.
func (w *World) GoalOf(team world.Team) (space.Point, bool) {
	if team == 0 || team > world.MaxTeams || w.Teams[team-1].Goal == 0 {
		return space.Point{}, false
	}
	level, index := w.Level(), int(w.Teams[team-1].Goal-1)
	if index < len(level.Goals) {
		return level.Goals[index], true
	}
	return level.Spawns[index%len(level.Spawns)], true
}

// placePrizes adds the mode's flags or its bounty. A team's flag is dormant while the team is empty.
func (w *World) placePrizes() {
	switch w.Rules.Mode {
	case world.FlagChase:
		w.Slots = append(w.Slots, Slot{Item: world.Flag})
	case world.BountyHunt:
		w.Slots = append(w.Slots, Slot{Item: world.Bounty})
	case world.CaptureTheFlag:
		for team := range w.Rules.TeamCount() {
			w.Slots = append(w.Slots, Slot{Item: world.Flag, Team: team + 1})
		}
		return
	default:
		return
	}
	w.sendHome(&w.Slots[len(w.Slots)-1])
}

func (w *World) sendHome(prize *Slot) {
	home, hasGoal := w.GoalOf(prize.Team)
	if !hasGoal {
		home = w.Level().Centre
	}
	if prize.Item == world.Bounty {
		w.BountyDue = 0
	}
	*prize = Slot{Item: prize.Item, Team: prize.Team, At: home, Pickup: w.nextPickup()}
}

// FlagOf returns a team's flag, or with zero the neutral one. It is nil if the mode has none.
func (w *World) FlagOf(team world.Team) *Slot {
	if i := slices.IndexFunc(w.Slots, func(s Slot) bool { return s.Item == world.Flag && s.Team == team }); i >= 0 {
		return &w.Slots[i]
	}
	return nil
}

func (w *World) members(team world.Team) int {
	return w.count(func(f *Fighter) bool { return f.Active() && f.Team == team })
}

// arrangeTeams puts each fighter who needs a team in the smallest, gives a team a goal and a
// flag with its first member, and takes the flag away with its last.
func (w *World) arrangeTeams() {
	teams := w.Rules.TeamCount()
	for i := range w.Fighters {
		f := &w.Fighters[i]
		if f.Team > teams {
			f.Team = 0
		}
		if f.Active() && f.Team == 0 && teams > 0 {
			smallest := world.Team(1)
			for team := smallest; team <= teams; team++ {
				if w.members(team) < w.members(smallest) {
					smallest = team
				}
			}
			f.Team = smallest
			w.announce(JoinedTeam, world.Seat(i+1), smallest)
		}
	}
	for team := world.Team(1); team <= teams; team++ {
		w.updateGoalAndFlag(team, w.members(team) > 0)
	}
}

func (w *World) updateGoalAndFlag(team world.Team, hasMembers bool) {
	if hasMembers && w.Teams[team-1].Goal == 0 {
		w.Teams[team-1].Goal = 1 + slices.MaxFunc(w.Teams[:], func(a, b Team) int { return cmp.Compare(a.Goal, b.Goal) }).Goal
	}
	switch flag := w.FlagOf(team); {
	case flag == nil:
	case !hasMembers:
		*flag = Slot{Item: world.Flag, Team: team}
	case flag.Dormant():
		w.sendHome(flag)
	}
}

func (w *World) prizeTaken(prize *Slot, now time.Duration) {
	switch taker := prize.Carrier; {
	case prize.Item == world.Bounty:
		w.BountyDue = now + w.bountyInterval()
		w.announce(BountyTaken, taker, 0)
	case prize.Team != w.teamOf(taker):
		w.announce(FlagTaken, taker, prize.Team)
	case w.Rules.Variant.CarriesOwnFlag():
		w.announce(FlagReturning, taker, prize.Team)
	default:
		w.sendHome(prize)
		w.announce(FlagReturned, taker, prize.Team)
	}
}

func (w *World) bountyInterval() time.Duration {
	return time.Duration(cmp.Or(w.Rules.BountySeconds, defaultBountySeconds)) * time.Second
}

// BountyHolder returns who has the bounty, or zero.
func (w *World) BountyHolder() world.Seat {
	if i := slices.IndexFunc(w.Slots, func(s Slot) bool { return s.Item == world.Bounty }); i >= 0 {
		return w.Slots[i].Carrier
	}
	return 0
}

func (w *World) payBounty(now time.Duration) {
	if w.BountyDue != 0 && w.BountyDue <= now {
		w.BountyDue += w.bountyInterval()
		w.award(w.BountyHolder(), 1, now)
	}
}

// award adds to a player's score and its team's, which may end the round.
func (w *World) award(seat world.Seat, points int, now time.Duration) {
	f := w.Fighter(seat)
	f.Score += points
	score := f.Score
	if f.Team != 0 {
		w.Teams[f.Team-1].Score += points
		score = w.Teams[f.Team-1].Score
	}
	if limit := int(w.Rules.ScoreLimit); limit > 0 && score >= limit && w.Phase == Playing {
		w.end(now)
	}
}

// Deliverable returns why a player would achieve nothing at its goal now, or nil.
func (w *World) Deliverable(seat world.Seat) error {
	own := w.FlagOf(w.teamOf(seat))
	switch {
	case w.carried(seat, world.Flag) == nil:
		return ErrNotCarried
	case own != nil && w.Rules.Variant.NeedsOwnFlag() && own.Carrier != seat && (own.Pickup == 0 || own.Dropped()):
		return ErrFlagAway
	}
	return nil
}

func (w *World) canScore(at engine.Context, _ world.Score) error {
	return cmp.Or(w.inPlay(at), w.Deliverable(SeatOf(at.Player)))
}

func (w *World) score(at engine.Context, _ world.Score) {
	seat, points := SeatOf(at.Player), 0
	for flag := range w.Carried(seat) {
		switch {
		case flag.Item != world.Flag:
			continue
		case flag.Team == w.teamOf(seat):
			w.announce(FlagReturned, seat, flag.Team)
		default:
			points += int(cmp.Or(w.Rules.GoalScore, defaultGoalScore))
			w.announce(FlagScored, seat, flag.Team)
		}
		w.sendHome(flag)
	}
	w.award(seat, points, at.Time)
}

func (w *World) queryDeath(at engine.Context, death world.ShipDied) (engine.Quote, error) {
	return engine.Quote{Position: positionOf(death.At)}, w.inPlay(at)
}

func (w *World) died(at engine.Context, death world.ShipDied) {
	victim, holder := SeatOf(at.Player), w.BountyHolder()
	w.Fighter(victim).Deaths++
	w.scatter(victim, death.At, at.Time)
	switch killer := w.Fighter(death.Killer); {
	case killer == nil:
	case w.Allies(death.Killer, victim):
		w.award(death.Killer, -1, at.Time)
	default:
		killer.Kills++
		killer.adjust(world.Experience, killExperience)
		killer.adjust(world.Gold, killGold)
		if w.Rules.Mode != world.BountyHunt || holder == victim || holder == death.Killer {
			w.award(death.Killer, 1, at.Time)
		}
	}
}
