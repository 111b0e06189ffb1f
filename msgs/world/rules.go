package world

import (
	"errors"
	"fmt"
)

// Mode is a way to win.
type Mode uint8

// The modes.
const (
	Deathmatch Mode = iota
	TeamDeathmatch
	FlagChase // one flag, which any team can bring to its own goal
	CaptureTheFlag
	BountyHunt // only the bounty's holder scores, or whoever shoots it down
)

var modeNames = names[Mode]{"deathmatch", "team", "flagchase", "ctf", "bounty"}

func (m Mode) String() string { return modeNames.of(m) }

// ParseMode returns the mode with a name.
func ParseMode(text string) (Mode, error) { return modeNames.parse("mode", text) }

// Variant says what a team's own flag means to it in capture the flag.
type Variant uint8

// The variants.
const (
	Standard  Variant = iota // it must be home to score, and a touch sends it there
	MustCarry                // it must be home or in hand to score, and has to be carried back
	NoReturn                 // it is not needed, and cannot be moved
	CanCarry                 // it is not needed, and can be carried back
	OneTouch                 // it is not needed, and a touch sends it home
)

var variantNames = names[Variant]{"standard", "must-carry", "no-return", "can-carry", "one-touch"}

func (v Variant) String() string { return variantNames.of(v) }

// ParseVariant returns the variant with a name.
func ParseVariant(text string) (Variant, error) { return variantNames.parse("variant", text) }

// NeedsOwnFlag reports whether a team scores only with its own flag at home or in hand.
func (v Variant) NeedsOwnFlag() bool { return v == Standard || v == MustCarry }

// TouchReturns reports whether touching one's own flag sends it home.
func (v Variant) TouchReturns() bool { return v == Standard || v == OneTouch }

// CarriesOwnFlag reports whether one's own flag can be picked up.
func (v Variant) CarriesOwnFlag() bool { return v == MustCarry || v == CanCarry }

// Rules are how a round is played and won. The zero value is an endless deathmatch.
type Rules struct {
	Mode    Mode
	Variant Variant
	// Teams is 2 to 4, or zero: two in a mode that needs teams, and otherwise none.
	Teams uint8
	// Seconds and ScoreLimit end the round, unless they are zero.
	Seconds, ScoreLimit uint16
	// GoalScore is what a flag is worth, and BountySeconds how long the bounty takes to earn a
	// point. Zero means 5 and 10.
	GoalScore, BountySeconds uint8
}

// Check returns what is wrong with the rules, or nil.
func (r Rules) Check() error {
	switch {
	case r.Mode > BountyHunt || r.Variant > OneTouch:
		return errors.New("there is no such mode or variant")
	case r.Teams == 1 || r.Teams > MaxTeams:
		return fmt.Errorf("a match has 2 to %d teams, or none", MaxTeams)
	case r.Teams > 0 && r.Mode == Deathmatch:
		return errors.New("a deathmatch has no teams; choose the mode team")
	}
	return nil
}

// TeamCount returns the number of teams that the rules make.
func (r Rules) TeamCount() Team {
	if r.Teams == 0 && r.Mode != Deathmatch && r.Mode != BountyHunt {
		return 2
	}
	return Team(r.Teams)
}
