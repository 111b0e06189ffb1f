// Package game is Horde without its window: the rules, a bot, and in netcode.go all that shares
// them between players. It does not import Ebitengine, so the simulator can play it.
package game
