// Package cli is what the demos' commands have in common: their exit codes, the player's identity,
// and the JSON events that docs/cli.md lists.
package cli
