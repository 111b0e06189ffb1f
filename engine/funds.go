package engine

// Funds are where a game's money is. They are part of a state; see [Hooks.Funds].
type Funds interface {
	// Balance returns what a player can spend. It must change nothing.
	Balance(player PlayerID) int64
	// Charge takes a cost that the balance covers, or adds a negative one.
	Charge(player PlayerID, cost int64, category string)
}

// SharedFunds are one purse for all players.
type SharedFunds struct {
	Cash int64
	// Spent totals the costs by category.
	Spent map[string]int64
}

// Balance implements [Funds].
func (f *SharedFunds) Balance(PlayerID) int64 { return f.Cash }

// Charge implements [Funds].
func (f *SharedFunds) Charge(_ PlayerID, cost int64, category string) {
	if f.Spent == nil {
		f.Spent = map[string]int64{}
	}
	f.Cash -= cost
	f.Spent[category] += cost
}

// PlayerFunds are a purse for each player.
type PlayerFunds struct {
	// Start is the balance of a player who is not in Cash.
	Start int64
	Cash  map[PlayerID]int64
}

// Balance implements [Funds].
func (f *PlayerFunds) Balance(player PlayerID) int64 {
	if cash, known := f.Cash[player]; known {
		return cash
	}
	return f.Start
}

// Charge implements [Funds].
func (f *PlayerFunds) Charge(player PlayerID, cost int64, _ string) {
	if f.Cash == nil {
		f.Cash = map[PlayerID]int64{}
	}
	f.Cash[player] = f.Balance(player) - cost
}
