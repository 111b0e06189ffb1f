package game

import (
	"fmt"
	"slices"

	"github.com/peerfray/peerfray/engine"
	"github.com/peerfray/peerfray/engine/arena"
	"github.com/peerfray/peerfray/msgs/world"
)

// Notice is something that has happened, in words.
type Notice struct {
	// Topic is "kill", "goal" for the mode's news, or "match".
	Topic string `json:"topic"`
	Text  string `json:"text"`
}

// Taunts are the words of each variant.
var Taunts = [arena.Taunts]string{"Too slow!", "Eat sparks!", "Is that all?", "Next!", "Mind the wall.", "You fly like a brick."}

type narrator struct {
	match   *engine.Match
	arena   *arena.Arena
	notices []Notice
	// arrived is false during the burst of Joined events that lists who was already there.
	arrived bool
	news    uint64 // the number of the last announcement told
	// faulty holds the rules whose panic has been told. One in a tick would otherwise fill the screen.
	faulty []string
	// ended is the last round whose end was told, and result is what was said, since the winner may leave.
	ended  uint32
	result string
}

func (n *narrator) tell(topic, format string, args ...any) {
	n.notices = append(n.notices, Notice{topic, fmt.Sprintf(format, args...)})
}

var leaving = map[string]string{"quit": "left", "timeout": "lost the connection", "kicked": "was kicked", "rejoining": "is reconnecting"}

func (n *narrator) handle(event engine.Event) {
	switch e := event.(type) {
	case engine.Ready, engine.CaughtUp:
		n.news = n.arena.World.Get(n.match).LastNews
	case engine.Joined:
		if n.arrived {
			n.tell("match", "%s joined", e.Player.Name)
		}
	case engine.Left:
		n.tell("match", "%s %s", e.Player.Name, leaving[e.Reason])
	case engine.HostChanged:
		if e.Forked {
			n.tell("match", "Most players are out of reach, so this side plays on with %s as host", n.name(e.Host))
		} else {
			n.tell("match", "%s is now the host", n.name(e.Host))
		}
	case engine.Reset:
		n.reset(e)
	case engine.Panicked:
		if !slices.Contains(n.faulty, e.Rule) {
			n.faulty = append(n.faulty, e.Rule)
			n.tell("match", "The game has a bug in %s, which had no effect: %s", e.Rule, e.Message)
		}
	case engine.Confirmed:
		n.arrived = true
		n.confirmed(e)
	}
}

func (n *narrator) reset(e engine.Reset) {
	n.news, n.ended = n.arena.World.Get(n.match).LastNews, 0
	switch {
	case n.match.Invite() == "": // a replay
	case e.Desync:
		n.tell("match", "This copy of the match had gone wrong, and was repaired")
	default:
		n.tell("match", "Back with the others: their scores and pickups stand")
	}
}

func (n *narrator) confirmed(e engine.Confirmed) {
	w, who := n.arena.World.Get(n.match), n.name(e.Player)
	switch action := e.Action.(type) {
	case world.ShipDied:
		switch killer, victim := n.nameAt(w, action.Killer), w.Find(e.Player); {
		case action.Killer == victim:
			n.tell("kill", "%s fell to its own %v", who, action.Weapon)
		case w.Allies(action.Killer, victim):
			n.tell("kill", "%s shot down team-mate %s, and loses a point", killer, who)
		default:
			n.tell("kill", "%s shot down %s with the %v", killer, who, action.Weapon)
		}
	case world.NetSettings:
		n.tell("match", "The %s now decides hits, and updates are %s",
			map[bool]string{false: "shooter", true: "target"}[action.TargetDecides], map[bool]string{false: "short", true: "full"}[action.FullUpdates])
	}
	switch e.Kind {
	case "pause", "resume":
		n.tell("match", "%s %sd the match", who, e.Kind)
	case "stop_countdown":
		n.tell("match", "%s is not ready, so the countdown has stopped", who)
	case "rate":
		n.tell("match", "Ships are now sent %d times a second", n.match.Rate())
	case "set_group", "permit":
		n.tell("match", "%s has changed who may do what", who)
	}
	for _, a := range w.NewsSince(n.news) {
		n.announce(w, a)
	}
	n.news = w.LastNews
}

func (n *narrator) announce(w *arena.World, a arena.Announcement) {
	who, flag, team := n.nameAt(w, a.Who), "flag", ""
	if a.Team > 0 {
		team = TeamNames[a.Team-1]
		flag = team + " flag"
	}
	switch a.Kind {
	case arena.JoinedTeam:
		n.tell("match", "%s is on the %s team", who, team)
	case arena.StartedWatching:
		n.tell("match", "%s is watching", who)
	case arena.StoppedWatching:
		n.tell("match", "%s is back in the fight", who)
	case arena.FlagTaken:
		n.tell("goal", "%s has the %s", who, flag)
	case arena.FlagScored:
		n.tell("goal", "%s scored with the %s", who, flag)
	case arena.FlagDropped:
		n.tell("goal", "%s dropped the %s", who, flag)
	case arena.FlagReturning:
		n.tell("goal", "%s is bringing the %s home", who, flag)
	case arena.FlagReturned:
		n.tell("goal", "%s returned the %s", who, flag)
	case arena.FlagDrifted:
		n.tell("goal", "The %s drifted home", flag)
	case arena.FlagEscaped:
		n.tell("goal", "The %s escaped", flag)
	case arena.BountyTaken:
		n.tell("goal", "%s has the bounty", who)
	case arena.RoundBegan:
		n.tell("goal", "%s on %s", ModeTitles[w.Rules.Mode], w.Level().Name)
	case arena.RoundEnded:
		n.tell("goal", "%s", n.verdict(w))
	}
}

// ModeTitles and ModeAims are by mode.
var (
	ModeTitles = [...]string{"Deathmatch", "Team deathmatch", "Flag chase", "Capture the flag", "Bounty"}
	ModeAims   = [...]string{
		"Shoot down the others.", "Shoot down the other teams.", "Bring the flag to your goal.",
		"Bring their flag to your goal.", "Hold the bounty, or shoot down whoever does.",
	}
)

func (n *narrator) verdict(w *arena.World) string {
	if n.ended == w.Round {
		return n.result
	}
	switch who, team := w.Leader(); {
	case team != 0:
		n.result = "The " + TeamNames[team-1] + " team wins"
	case who != 0:
		n.result = n.nameAt(w, who) + " wins"
	default:
		n.result = "The round is drawn"
	}
	n.ended = w.Round
	return n.result
}

func (n *narrator) nameAt(w *arena.World, seat world.Seat) string {
	if f := w.Fighter(seat); f != nil {
		return n.name(f.ID)
	}
	return n.name(engine.PlayerID{})
}

func (n *narrator) name(id engine.PlayerID) string {
	if player, present := n.match.Player(id); present {
		return player.Name
	}
	return "someone who has left"
}
