package online

import (
	"net/url"
	"syscall/js"

	"github.com/peerfray/peerfray/msgs"
)

// What loadGame in package page's peerfray.js has said of the page. All are empty if something
// else started the program.
var (
	ownTracker, ownAddress = pageFact("tracker"), pageFact("address")
	ownLink, ownInvite     = pageFact("link"), pageFact("invite")
)

func pageFact(name string) string {
	if page := js.Global().Get("peerfrayPage"); page.Truthy() {
		return page.Get(name).String()
	}
	return ""
}

// pageTracker is where a match is founded if the options name no tracker.
func pageTracker() string { return ownTracker }

// pageInvite returns any text as it is, but for the link that the page was opened at. On static hosting
// that leads to no door, so it stands for the match that it names, or for "".
func pageInvite(text string) string {
	if text == ownLink {
		return ownInvite
	}
	return text
}

// pageLink returns the invite of a page on static hosting, and otherwise "". Only its own
// address is sure to serve this game.
func pageLink(code msgs.Code, tracker string) string {
	switch {
	case ownAddress == "":
		return ""
	case tracker == "":
		return ownAddress + "?code=" + string(code)
	}
	return ownAddress + "?" + url.Values{"code": {string(code)}, "tracker": {tracker}}.Encode()
}
