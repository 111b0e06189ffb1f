package engine_test

import (
	"fmt"
	"log"

	"github.com/peerfray/peerfray/engine"
	"github.com/peerfray/peerfray/engine/enginetest"
)

type Farm struct {
	Fields [4]string
	Funds  engine.SharedFunds
}

type Sow struct {
	Field uint8
	Crop  string
}

var errSown = &engine.Refusal{Code: "sown", Message: "something grows there"}

var (
	farming = engine.NewGame("farming", "1")
	farm    = engine.NewState(farming, "farm", engine.Hooks[Farm]{
		New:   func() Farm { return Farm{Funds: engine.SharedFunds{Cash: 100}} },
		Funds: func(f *Farm) engine.Funds { return &f.Funds },
	})
	sow = engine.NewAction(farm, "sow", engine.Rules[Farm, Sow]{
		For: engine.Players, Title: "Cannot sow here",
		Query: func(f *Farm, _ engine.Context, s Sow) (engine.Quote, error) {
			if int(s.Field) >= len(f.Fields) {
				return engine.Quote{}, engine.ErrInvalid
			}
			if f.Fields[s.Field] != "" {
				return engine.Quote{}, errSown
			}
			return engine.Quote{Cost: 40, Category: "seed", Position: &engine.Position{X: int32(s.Field)}}, nil
		},
		Execute: func(f *Farm, _ engine.Context, s Sow) { f.Fields[s.Field] = s.Crop },
	})
)

var sowPair = engine.NewAction(farm, "sow_pair", engine.Rules[Farm, string]{
	For: engine.Players,
	Query: func(_ *Farm, _ engine.Context, crop string) (engine.Quote, error) {
		return engine.Quote{Steps: []engine.Step{sow.With(Sow{0, crop}), sow.With(Sow{1, crop})}}, nil
	},
})

// farmers returns a simulated match's founder and one more player, and a way to let things settle.
func farmers(game *engine.Game) (admin, match *engine.Match, settle func()) {
	sim := enginetest.New(game, enginetest.Options{})
	peers, err := sim.Start("Red", "Blue")
	if err != nil {
		log.Fatal(err)
	}
	return peers[0].Match, peers[1].Match, func() {
		if err := sim.Settle(); err != nil {
			log.Fatal(err)
		}
	}
}

func ExampleAction_Query() {
	_, match, _ := farmers(farming)
	fmt.Println(sow.Query(match, Sow{0, "rye"}).Cost)

	_, _ = sow.Submit(match, Sow{0, "rye"})
	fmt.Printf("%q %q\n", farm.Get(match).Fields[0], farm.Predicted(match).Fields[0])

	result := sow.Query(match, Sow{0, "oats"})
	fmt.Printf("%s: %s (%s)\n", result.Title, result.Message, result.Status)
	// Output:
	// 40
	// "" "rye"
	// Cannot sow here: something grows there (sown)
}

func ExampleStep_AtMost() {
	_, match, settle := farmers(farming)
	step := sow.With(Sow{0, "rye"})
	shown := match.Query(step).Cost
	fmt.Println(match.Query(step.AtMost(shown - 1)).Status)

	_, _ = match.Submit(step.AtMost(shown))
	settle()
	fmt.Println(farm.Get(match).Funds.Cash)
	// Output:
	// too_expensive
	// 60
}

func ExampleQuote_steps() {
	_, match, settle := farmers(farming)
	_, _ = sow.Submit(match, Sow{1, "rye"})
	_, _ = sowPair.Submit(match, "oats")
	settle()
	fmt.Printf("%q %d\n", farm.Get(match).Fields, farm.Get(match).Funds.Cash)
	// Output: ["" "rye" "" ""] 60
}

func ExampleMatch_Permit() {
	admin, match, settle := farmers(farming)
	_, _ = admin.Permit("hands", "sow", true)
	_, _ = admin.SetGroup(match.Self(), "hands")
	settle()
	fmt.Println(sow.Query(match, Sow{0, "rye"}).Status, sowPair.Query(match, "rye").Status)
	// Output: ok forbidden
}

func ExampleGame_From() {
	_, match, settle := farmers(farming)
	_, _ = sow.Submit(match, Sow{0, "rye"})
	settle()
	save, _ := match.Save()
	resumed, err := farming.From(save)
	if err != nil {
		log.Fatal(err)
	}
	_, next, _ := farmers(resumed)
	fmt.Println(farm.Get(next).Fields[0], farm.Get(next).Funds.Cash)
	// Output: rye 60
}
