//go:build !js

package main

import (
	"fmt"
	"net/url"
	"os"
	"slices"
	"strings"

	qr "github.com/piglig/go-qr"

	"github.com/peerfray/peerfray/engine"
	"github.com/peerfray/peerfray/transport/lan"
	"github.com/peerfray/peerfray/transport/signal"
)

// invitation is what a terminal says of how others get in.
func invitation(match *engine.Match) string {
	invite := match.Invite()
	text := fmt.Sprintf("Open this link to play, or pass it to `peerfray join`:\n\n    %s\n\n", invite)
	if strings.Contains(invite, "#meet=") {
		text = fmt.Sprintf("A friend in another home passes this link to `peerfray join`. On this network a browser can open it too.\n\n    %s\n\n", invite)
	}
	if u, err := url.Parse(invite); err != nil || signal.IsLoopback(u.Hostname()) {
		return text // no phone could open it
	}
	if isTerminal(os.Stdout) {
		text += qrCode(invite) + "\n"
	}
	self, _ := match.Player(match.Self())
	if door, err := url.Parse(self.Door); err == nil && door.Port() != "" && isElsewhere(door.Hostname()) {
		text += fmt.Sprintf("That needs TCP and UDP port %s forwarded to this machine. If it does not open from here, put localhost in place of %s.\n\n",
			door.Port(), door.Hostname())
	}
	return text
}

func isElsewhere(host string) bool {
	return !signal.IsLoopback(host) && !slices.ContainsFunc(lan.Networks(), func(i lan.Interface) bool { return i.Prefix.Addr().String() == host })
}

func isTerminal(file *os.File) bool {
	info, err := file.Stat()
	return err == nil && info.Mode()&os.ModeCharDevice != 0 && os.Getenv("TERM") != "dumb"
}

const (
	// quietZone is the white margin that the standard asks for, in modules.
	quietZone = 4
	// Cameras need dark on light, whatever the terminal's own colours are.
	blackOnWhite = "\x1b[30;107m"
	usualColours = "\x1b[0m"
)

// qrCode draws two rows of modules on each line, which makes them square.
func qrCode(text string) string {
	code, err := qr.EncodeText(text, qr.Low)
	if err != nil {
		return "" // it is too long for one, and the link still works
	}
	dark := func(x, y int) int {
		if code.Module(x, y) {
			return 1
		}
		return 0
	}
	var picture strings.Builder
	for y := -quietZone; y < code.Size()+quietZone; y += 2 {
		picture.WriteString("    " + blackOnWhite)
		for x := -quietZone; x < code.Size()+quietZone; x++ {
			picture.WriteRune([]rune(" ▀▄█")[dark(x, y)+2*dark(x, y+1)])
		}
		picture.WriteString(usualColours + "\n")
	}
	return picture.String()
}
