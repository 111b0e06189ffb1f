//go:build !js

package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/peerfray/peerfray/demo/internal/cli"
	"github.com/peerfray/peerfray/engine"
	"github.com/peerfray/peerfray/engine/arena"
	"github.com/peerfray/peerfray/engine/online"
	"github.com/peerfray/peerfray/msgs/world"
)

const (
	// leastChaos leaves time for an election, and for a bot to come back.
	leastChaos = 5 * time.Second
	// maxLevels keeps the state, which every peer hashes each second, small.
	maxLevels = 16
)

type hostCommand struct {
	Peer  peerFlags     `embed:""`
	Chaos time.Duration `placeholder:"DURATION" help:"Crash whichever bot is host this often, and bring it back."`
	Match matchFlags    `embed:"" group:"Match:"`
	Round roundFlags    `embed:"" group:"Match:"`
}

// roundFlags are the founder's choices for the arena.
type roundFlags struct {
	Mode       string        `default:"deathmatch" placeholder:"MODE" help:"deathmatch, team, flagchase, ctf or bounty."`
	Variant    string        `default:"standard" placeholder:"VARIANT" help:"For ctf: standard, must-carry, no-return, can-carry or one-touch."`
	Teams      uint8         `placeholder:"N" help:"2 to 4 teams. The default is two where the mode needs teams."`
	Level      []string      `sep:"none" placeholder:"FILE" help:"A level file, or foundry, reservoir or vaults. Repeat it for a rotation."`
	TimeLimit  time.Duration `default:"10m" placeholder:"DURATION" help:"End a round after this long; ${default} by default, and 0 for never."`
	ScoreLimit uint16        `aliases:"kill-limit" placeholder:"N" help:"End a round at this score."`
	Lobby      bool          `help:"Wait until all are ready."`
}

func (f *roundFlags) rules() (world.Rules, error) {
	mode, unknownMode := world.ParseMode(f.Mode)
	variant, unknownVariant := world.ParseVariant(f.Variant)
	seconds := math.Ceil(f.TimeLimit.Seconds())
	if seconds < 0 || seconds > math.MaxUint16 {
		return world.Rules{}, errors.New("--time-limit must be 0 to 18h")
	}
	rules := world.Rules{Mode: mode, Variant: variant, Teams: f.Teams, Seconds: uint16(seconds), ScoreLimit: f.ScoreLimit}
	return rules, cmp.Or(unknownMode, unknownVariant, rules.Check())
}

// loadLevel prefers a file to a built-in level of the same name.
func loadLevel(name string) (arena.Level, error) {
	file, err := cli.ReadTextFile(name)
	if err != nil {
		builtIn := arena.Levels()
		if i := slices.IndexFunc(builtIn, func(l arena.Level) bool { return strings.EqualFold(l.Name, name) }); i >= 0 {
			return builtIn[i], nil
		}
		return arena.Level{}, fmt.Errorf("--level: %w", err)
	}
	level, err := arena.ParseLevel(file)
	if err != nil {
		return level, fmt.Errorf("%s: %w", name, err)
	}
	return level, nil
}

func (c *hostCommand) Validate() error {
	_, err := c.Round.rules()
	switch err := cmp.Or(err, c.Match.check(), c.Peer.check()); {
	case err != nil:
		return err
	case c.Peer.Bots >= c.Match.MaxPlayers:
		return fmt.Errorf("--bots must be 0 to %d: this peer takes a seat too", c.Match.MaxPlayers-1)
	case c.Chaos != 0 && (c.Chaos < leastChaos || c.Peer.Bots == 0):
		return fmt.Errorf("--chaos takes %v or more, and needs --bots", leastChaos)
	case len(c.Round.Level) > maxLevels:
		return fmt.Errorf("a rotation has at most %d levels", maxLevels)
	}
	return nil
}

func (c *hostCommand) Run(ctx context.Context) error {
	rules, _ := c.Round.rules() // Validate has checked them
	c.Peer.chaos, c.Peer.arena = c.Chaos, arena.Options{Rules: rules, Lobby: c.Round.Lobby}
	for _, name := range c.Round.Level {
		level, err := loadLevel(name)
		if err != nil {
			newScreen(&c.Peer).failed(err)
			return err
		}
		c.Peer.arena.Levels = append(c.Peer.arena.Levels, level)
	}
	return play(ctx, &c.Peer, func(game *engine.Game, options online.Options) (*engine.Match, error) {
		options.Match = c.Match.settings()
		return online.Host(ctx, game, options)
	})
}
