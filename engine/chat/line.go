package chat

import "github.com/peerfray/peerfray/engine"

// MaxLine is the longest line, in characters.
const MaxLine = 500

// Line is something to show a player.
type Line struct {
	Kind Kind
	// From is the speaker. It is zero for System and Error.
	From engine.Player
	// To is the recipient of a Private line.
	To    engine.Player
	Style Style
	// Colour is the red, green and blue of the style Custom.
	Colour [3]uint8
	// Text is one line of printable text, as it was typed. It is not markup: a page must still
	// set it as text.
	Text string
}

// Kind says how a line was said, and so who hears it.
type Kind string

// The kinds of line. Only the last two come from this peer's own program.
const (
	Say     Kind = "say"  // to the area; show it as a bubble too
	Emote   Kind = "me"   // to the area
	Yell    Kind = "yell" // to everyone
	Private Kind = "pm"
	Party   Kind = "party"
	Guild   Kind = "guild"
	Admins  Kind = "gm"
	System  Kind = "system"
	Error   Kind = "error"
)

// Style is a line's colour. The values are RealmCrafter's.
type Style uint8

// The styles.
const (
	Plain   Style = 0
	Custom  Style = 250
	Green   Style = 251
	Magenta Style = 252
	Red     Style = 253
	Yellow  Style = 254
)

var styles = map[Kind]Style{Emote: Magenta, Yell: Red, Private: Magenta, Party: Green, Guild: Green, Admins: Yellow, System: Yellow, Error: Red}

var colours = map[Style][3]uint8{Plain: {255, 255, 255}, Green: {20, 220, 50}, Magenta: {200, 10, 200}, Red: {255, 50, 50}, Yellow: {255, 255, 0}}

// RGB returns the colour that the line's style stands for.
func (l Line) RGB() [3]uint8 {
	if l.Style == Custom {
		return l.Colour
	}
	return colours[l.Style]
}

func (k Kind) public() bool { return k == Say || k == Emote || k == Yell }
