// Horde is a co-op shooter on Ebitengine, for desktops and browsers. Its enemies are run by whoever
// hosts, and go on when that player is gone. All of its netcode is in game/netcode.go.
//
//	go run .               # starts a match, and prints an invite
//	go run . join INVITE   # joins it, as opening the invite in a browser does
package main
