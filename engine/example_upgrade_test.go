package engine_test

import (
	"fmt"
	"log"

	"github.com/peerfray/peerfray/engine"
)

func ExampleUpgradeState() {
	type purseV1 struct{ Coins int }
	type Purse struct{ Cents, Limit int }

	released := engine.NewGame("bank", "1")
	engine.NewState(released, "purse", engine.Hooks[purseV1]{New: func() purseV1 { return purseV1{Coins: 7} }})
	match, _, _ := farmers(released)
	save, _ := match.Save()

	game := engine.NewGame("bank", "2")
	purse := engine.NewState(game, "purse", engine.Hooks[Purse]{New: func() Purse { return Purse{Limit: 1000} }})
	engine.UpgradeState(purse, "purse", func(old purseV1, p *Purse) error {
		p.Cents = 100 * old.Coins
		return nil
	})
	resumed, err := game.From(save)
	if err != nil {
		log.Fatal(err)
	}
	match, _, _ = farmers(resumed)
	fmt.Printf("%+v\n", *purse.Get(match))
	// Output: {Cents:700 Limit:1000}
}
