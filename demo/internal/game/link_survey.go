package game

import (
	"maps"
	"time"

	"github.com/peerfray/peerfray/engine"
)

const surveyEvery = time.Second

// Survey is one peer's links, for drawing the whole mesh. One with Asks set wants the others' in return.
type Survey struct {
	Asks  bool
	Links []Link
}

// Link is the way to the player in a seat.
type Link struct {
	Seat        uint8
	Route       string
	RTTMillis   uint16
	LossPercent uint8
}

type surveyor struct {
	askedAt, answeredAt time.Duration
	surveys             map[engine.PlayerID]Survey
}

// Mesh returns each player's links. It asks for them, so call it only while they are being shown.
func (p *Player) Mesh() map[engine.PlayerID]Survey {
	s := &p.surveyor
	if now := p.Match.Clock(); s.surveys == nil || now-s.askedAt >= surveyEvery {
		own := p.ownSurvey()
		if s.surveys == nil {
			s.surveys = map[engine.PlayerID]Survey{}
		}
		maps.DeleteFunc(s.surveys, func(id engine.PlayerID, _ Survey) bool {
			link, other := p.Match.Stats().Links[id]
			return !other || link.Route == "none"
		})
		s.askedAt, s.surveys[p.Match.Self()], own.Asks = now, own, true
		_ = p.survey.Broadcast(p.Match, own) // the picture is then a second older
	}
	return s.surveys
}

func (p *Player) ownSurvey() (survey Survey) {
	for id, link := range p.Match.Stats().Links {
		player, _ := p.Match.Player(id)
		survey.Links = append(survey.Links, Link{uint8(player.Seat), link.Route, uint16(link.RTT.Milliseconds()), uint8(100 * link.Loss)})
	}
	return survey
}

// surveyed answers everyone at once, so that a crowd of askers costs no more than one.
func (p *Player) surveyed(from engine.PlayerID, survey Survey) {
	s := &p.surveyor
	if s.surveys != nil {
		s.surveys[from] = survey
	}
	if now := p.Match.Clock(); survey.Asks && now-s.answeredAt >= surveyEvery/2 {
		s.answeredAt = now
		_ = p.survey.Broadcast(p.Match, p.ownSurvey()) // as above
	}
}
