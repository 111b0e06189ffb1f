//go:build !js

// Command peerfray hosts and joins matches of the demo arena, and serves its page.
package main

import (
	"github.com/alecthomas/kong"

	"github.com/peerfray/peerfray/demo/internal/cli"
	"github.com/peerfray/peerfray/demo/internal/game"
)

type commands struct {
	Host    hostCommand     `cmd:"" help:"Start a match, serve its page and print the invite."`
	Network networkCommands `embed:""`
	Replay  replayCommand   `cmd:"" help:"Watch or verify a replay."`
	Export  exportCommand   `cmd:"" help:"Write the page and its WebAssembly as static files."`

	Version kong.VersionFlag `help:"Print the version."`
}

const description = `A peer-to-peer arena that plays on when its host dies.

Examples:

  peerfray host --bots 3               start a match, and print its link
  peerfray host --internet             invite friends in other homes
  peerfray host --bots 4 --chaos 20s   watch the host die, again and again
  peerfray host --mode ctf --lobby     capture the flag, once all are ready
  peerfray join                        join the only match on this LAN
  peerfray join --quick                join any open match, or found one
  peerfray replay match.replay         watch what --record wrote`

func main() {
	cli.Run(kong.Must(&commands{}, kong.Name("peerfray"), kong.Description(description), kong.Vars{"version": game.Build()}))
}
