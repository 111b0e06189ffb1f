//go:build !js

package main

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"text/tabwriter"

	"github.com/peerfray/peerfray/engine/online"
)

type listCommand struct {
	Tracker string `placeholder:"URL" help:"A tracker, or a member's address, as http://host:port. The default is to search the LAN."`
	Game    string `placeholder:"NAME" help:"Only this game's matches."`
	Version string `name:"game-version" placeholder:"TEXT" help:"Only matches of this version."`
	Mode    string `placeholder:"MODE" help:"Only matches in this mode."`
	Free    uint8  `placeholder:"N" help:"Only matches with room for N more players."`
	JSON    bool   `name:"json" help:"Print one JSON object a line."`
}

func (c *listCommand) Run(ctx context.Context) error {
	listings, err := online.List(ctx, c.Tracker, online.Filter{Game: c.Game, Version: c.Version, Mode: c.Mode, FreeSeats: int(c.Free)})
	switch {
	case err != nil:
		return err
	case c.JSON:
		for _, listing := range listings {
			if err := json.NewEncoder(os.Stdout).Encode(listing); err != nil {
				return err
			}
		}
		return nil
	case len(listings) == 0:
		fmt.Println("No matches.")
		return nil
	}
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "CODE\tNAME\tHOST\tPLAYERS\tLEVEL\tMODE\tGAME\tPASSWORD")
	for _, l := range listings {
		fmt.Fprintf(table, "%s\t%s\t%s\t%d/%d\t%s\t%s\t%s %s\t%s\n", l.Code, l.Name, l.Host, l.Players, l.MaxPlayers,
			l.Level, l.Mode, l.Game, l.Version, map[bool]string{true: "yes", false: "no"}[l.Password])
	}
	return table.Flush()
}
