package window

import (
	"fmt"
	"math"
	"strconv"
	"time"

	"github.com/peerfray/peerfray/demo/horde/game"
	"github.com/peerfray/peerfray/engine"
)

// longestInvite is as much as anyone would type from the screen. The terminal and the page have any invite to copy.
const longestInvite = 64

// short cuts a name down to what the screen has room for.
func short(name string) string {
	const room = 12
	if letters := []rune(name); len(letters) > room {
		return string(letters[:room-1]) + "…"
	}
	return name
}

// drawStatus lists the team down the left during a round.
func (c *canvas) drawStatus(s *game.Scene) {
	if s.Director.Phase.Idle() {
		return
	}
	c.box(xy(8, 8), xy(134, 32*float64(len(s.Players))+4), night.fade(0.6)) // enemies pass behind the list
	for i, p := range s.Players {
		at, score := xy(16, 20+32*float64(i)), s.Score(p)
		if width := c.write(short(p.Name), at, 13, left, tintOf(p)); p.Host {
			c.put(c.crown, at.Add(xy(width+11, 0)), 7, gold)
		}
		for heart := range uint8(game.FullHealth) {
			c.put(c.heart, at.Add(xy(5+12*float64(heart), 14)), 5, lit(red, heart < p.Hero.Health))
		}
		for level := range game.TopLevel {
			c.put(c.gem, at.Add(xy(72+9*float64(level), 14)), 5, lit(green, level < score.Level()))
		}
	}
	c.write(fmt.Sprintf("WAVE %d OF %d", s.Director.Wave, game.Waves), xy(game.Width/2, 22), 16, centre, white)
	if s.Director.Phase == game.Fighting {
		c.write(fmt.Sprintf("%d left", len(s.Enemies)), xy(game.Width/2, 41), 12, centre, grey)
	}
	if s.Me.ID != (engine.PlayerID{}) && s.Me.Hero.Down() {
		c.write("You are down. A friend can stand by you to bring you back.", xy(game.Width/2, game.Height-24), 15, centre, white)
	}
}

func lit(t tint, on bool) tint {
	if on {
		return t
	}
	return grey.fade(0.25)
}

func (c *canvas) drawBanner(s *game.Scene) {
	c.write(fmt.Sprintf("WAVE %d", s.Director.Wave), xy(game.Width/2, 170), 56, centre, white.fade(2*(s.Director.WaveAt-s.Time).Seconds()))
}

// drawLobby leaves the arena in view, since players can move and shoot while they wait.
func (w *window) drawLobby(s *game.Scene) {
	const x = game.Width / 2
	title, subtitle, t := "HORDE", fmt.Sprintf("Survive %d waves together", game.Waves), seatTints[0]
	switch d := s.Director; d.Phase {
	case game.Won:
		title, subtitle, t = "VICTORY", fmt.Sprintf("All %d waves are beaten, and the ball crushed %d", game.Waves, d.Crushed), gold
	case game.Lost:
		title, subtitle, t = "OVERRUN", fmt.Sprintf("You fell in wave %d of %d, and the ball crushed %d", d.Wave, game.Waves, d.Crushed), red
	}
	w.stretch(w.glow, xy(x, 66), xy(340, 110), 0, t.light(0.45))
	w.write(title, xy(x, 64), 66, centre, white)
	w.write(subtitle, xy(x, 114), 16, centre, t)
	bottom := w.drawTeam(s, 142)

	press, help := "Press Enter", "WASD or arrows to move   ·   Click or Space to shoot"
	if w.hands.touched {
		press, help = "Tap", "Drag to move   ·   Your gun fires by itself"
	}
	prompt := press + " when you are ready"
	if s.Score(s.Me).Ready {
		prompt = "Waiting for the others"
	} else if s.Director.Phase != game.Lobby {
		prompt = press + " for a rematch"
	}
	if s.Tally.StartsAt != 0 {
		w.write(fmt.Sprintf("Starting in %.0f", max(1, math.Ceil((s.Tally.StartsAt-s.Time).Seconds()))), xy(x, bottom+46), 14, centre, gold)
	}
	if !s.AllReady() {
		w.write(prompt, xy(x, bottom+22), 17, centre, white.fade(0.65+0.35*pulse(s.Clock, 0.7)))
	}
	w.write(help+"   ·   Push the ball to crush   ·   Gems speed up your gun", xy(x, game.Height-38), 12, centre, grey)
	if invite := w.peer.Match.Invite(); len(invite) <= longestInvite {
		w.write("Invite: "+invite, xy(x, game.Height-18), 12, centre, seatTints[0])
	}
}

// drawTeam draws a card for each player, four to a row, and returns where they end.
func (c *canvas) drawTeam(s *game.Scene, top float64) (bottom float64) {
	const across, width, height, gap = 4, 196, 50, 8
	bottom = top
	for i, p := range s.Players {
		inRow := float64(min(across, len(s.Players)-i/across*across))
		at := xy((game.Width-inRow*(width+gap)+gap)/2+float64(i%across)*(width+gap), top+float64(i/across)*(height+gap))
		bottom = at.Y + height
		c.box(at, xy(width, height), night.fade(0.7))
		c.box(at, xy(3, height), tintOf(p))
		if length := c.write(short(p.Name), at.Add(xy(14, 16)), 15, left, tintOf(p)); p.Host {
			c.put(c.crown, at.Add(xy(length+26, 16)), 7, gold)
		}
		score := s.Score(p)
		if score.Ready {
			c.write("READY", at.Add(xy(width-10, 36)), 11, right, green)
		}
		if s.Director.Phase != game.Lobby {
			c.put(c.burr, at.Add(xy(20, 36)), 6, red)
			c.write(strconv.Itoa(score.Kills), at.Add(xy(30, 36)), 13, left, white)
			c.put(c.gem, at.Add(xy(80, 36)), 6, green)
			c.write(strconv.Itoa(score.Gems), at.Add(xy(89, 36)), 13, left, white)
		} else if !score.Ready {
			c.write("warming up", at.Add(xy(width-10, 36)), 11, right, grey)
		}
	}
	return bottom
}

// news is the latest word of who has come, gone or taken the world over.
type news []headline

type headline struct {
	text  string
	until time.Duration
}

func (n *news) hear(m *engine.Match, event engine.Event) {
	const shown, lasts = 4, 4 * time.Second
	var text string
	switch e := event.(type) {
	case engine.Joined:
		if e.Player.ID != m.Self() {
			text = short(e.Player.Name) + " is here"
		}
	case engine.Left:
		text = short(e.Player.Name) + " has left"
	case engine.HostChanged:
		if host, present := m.Player(e.Host); present {
			text = short(host.Name) + " runs the world"
		}
	}
	if text != "" {
		*n = append((*n)[max(0, len(*n)-shown+1):], headline{text, m.Clock() + lasts})
	}
}

func (w *window) drawNews(clock time.Duration) {
	for i, h := range w.news {
		if clock < h.until {
			w.write(h.text, xy(game.Width-16, game.Height-48-18*float64(len(w.news)-i)), 13, right, gold.fade((h.until - clock).Seconds()))
		}
	}
}
