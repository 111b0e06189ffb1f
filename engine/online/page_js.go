package online

import (
	"net/url"
	"syscall/js"

	"github.com/peerfray/peerfray/msgs"
)

// What loadGame in package page's peerfray.js has said of the page. Both are empty if something
// else started the program.
var ownTracker, ownAddress = pageFact("tracker"), pageFact("address")

func pageFact(name string) string {
	if page := js.Global().Get("peerfrayPage"); page.Truthy() {
		return page.Get(name).String()
	}
	return ""
}

// pageTracker is where a match is founded if the options name no tracker.
func pageTracker() string { return ownTracker }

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
