package rules

import (
	"fmt"
	"time"

	"github.com/peerfray/peerfray/msgs"
)

// Call is an action with its parameters, which are a pointer.
type Call struct {
	Action *Action
	Params any
	// MaxCost, if set, is the most that the call may cost with its steps.
	MaxCost *int64
}

// detach gives the call its own copy of its parameters, if they can be copied.
func (c *Call) detach() {
	if params, err := c.Action.Shape.Clone(c.Params); err == nil {
		c.Params = params
	}
}

func (c *Call) checkCost(cost int64) error {
	if c.MaxCost == nil || cost <= *c.MaxCost {
		return nil
	}
	return msgs.ErrTooExpensive.Because(fmt.Sprintf("it costs %d, and %d was offered", cost, *c.MaxCost))
}

// Quote is what an action's own Query says of it.
type Quote struct {
	Cost     int64
	Category string
	Position *Position
	Data     any
	Steps    []Call
}

// detachPosition copies the position, which may point into a state.
func (q *Quote) detachPosition() {
	if q.Position != nil {
		q.Position = new(*q.Position)
	}
}

// Verdict is what the pipeline says of a call. Its Cost includes the steps'.
type Verdict struct {
	Call
	Quote
	Refusal *msgs.Refusal
}

// Terms say how a call goes through the pipeline. None comes from a player's packet.
type Terms struct {
	// NoSpend leaves the funds alone, whatever the cost.
	NoSpend bool
	// Veto is the host's logged refusal, if any. It counts after the gates, so that a player
	// is told first what no move of its own could mend.
	Veto *msgs.Refusal

	// inPlace has nested steps run on the states themselves, since the caller can take them back.
	inPlace bool
}

// Funds are where a game's money is.
type Funds interface {
	Balance(player msgs.PlayerID) int64
	Charge(player msgs.PlayerID, cost int64, category string)
}

// Query says what would become of a call, and changes nothing.
func (m *Machine) Query(at Moment, call Call, terms Terms) Verdict {
	verdict := Verdict{Call: call}
	verdict.Refusal = m.read(nil, func() error {
		stage, err := m.judge(at, &verdict, terms)
		if stage != m {
			stage.Release()
		}
		return err
	})
	m.giveQuote(&verdict.Quote)
	return verdict
}

// Perform is the one way by which an action changes a state. If it is refused, it changes nothing.
// The verdict is nil for a wish that cannot be decoded. The machine keeps the arguments in its
// journal, so nothing that they point to may change.
func (m *Machine) Perform(at Moment, wish msgs.Wish, veto *msgs.Refusal) (*Verdict, *msgs.Refusal) {
	return m.write(write{at: at, wish: wish, veto: veto})
}

// Ghost returns a fork on which a call has been performed free of charge, unless it was refused.
func (m *Machine) Ghost(at Moment, call Call) (*Machine, Verdict) {
	call.detach() // its parameters may be part of a forecast, and Execute may keep them
	ghost, verdict := m.Fork(), Verdict{Call: call}
	verdict.Refusal = m.read(nil, func() error { return ghost.perform(at, &verdict, Terms{NoSpend: true, inPlace: true}) })
	if verdict.Refusal != nil {
		ghost = m.Fork()
	}
	m.giveQuote(&verdict.Quote)
	return ghost, verdict
}

// perform takes the verdict's call through the whole pipeline. It runs only under guard.
func (m *Machine) perform(at Moment, verdict *Verdict, terms Terms) error {
	stage, err := m.judge(at, verdict, terms)
	if err != nil {
		return err
	}
	stage.execute(at, verdict.Call)
	if stage != m {
		m.adopt(stage)
	}
	if verdict.Cost != 0 && !terms.NoSpend {
		m.writable(m.game.FundsState)
		m.funds().Charge(at.Member.Contact.Player, verdict.Cost, verdict.Category)
	}
	m.record(at, verdict)
	return nil
}

// judge fills in the verdict's quote. It returns the machine on which the call is to be
// executed, as its steps already have been: this one, or a fork.
func (m *Machine) judge(at Moment, verdict *Verdict, terms Terms) (stage *Machine, err error) {
	if refusal := m.gate(at, verdict.Action); refusal != nil {
		return m, refusal
	}
	if terms.Veto != nil {
		return m, terms.Veto
	}
	quote, err := m.quote(at, verdict.Call)
	if err != nil {
		return m, err
	}
	stage, purse := m, m.purse
	if len(quote.Steps) > 0 {
		if terms.inPlace {
			purse = m.purseBefore(at)
		} else {
			stage = m.Scratch()
		}
		if err := stage.rehearse(at, &quote); err != nil {
			return stage, err
		}
	}
	verdict.Quote = quote
	funds, player := purse(), at.Member.Contact.Player
	if funds == nil {
		verdict.Cost = 0
		return stage, nil
	}
	if err := verdict.checkCost(quote.Cost); err != nil {
		return stage, err
	}
	if quote.Cost > 0 && !terms.NoSpend && quote.Cost > funds.Balance(player) {
		return stage, msgs.ErrCannotAfford.Because(fmt.Sprintf("it costs %d, and there is %d", quote.Cost, funds.Balance(player)))
	}
	return stage, nil
}

func (m *Machine) gate(at Moment, action *Action) *msgs.Refusal {
	book := m.Book()
	account := book.Accounts[at.Member.Contact.Player]
	switch group := book.GroupOf(at.Member); {
	case book.Paused && !action.WhilePaused:
		return msgs.ErrPaused
	case !book.Permits(group, action):
		return msgs.ErrForbidden.Because(fmt.Sprintf("the group %q may not %s", group, action.Name))
	case action.Cooldown > 0 && account != nil && at.Clock < account.ReadyAt[action.Name]:
		return msgs.ErrCoolingDown.Because(fmt.Sprint("wait ", (account.ReadyAt[action.Name] - at.Clock).Round(time.Millisecond)))
	}
	return nil
}

func (m *Machine) funds() Funds {
	if m.game.Funds == nil {
		return nil
	}
	m.enter(m.game.States[m.game.FundsState].Name, "Funds")
	return m.game.Funds(m.readable(m.game.FundsState))
}

// purse is the side of the funds that changes nothing.
type purse interface {
	Balance(player msgs.PlayerID) int64
}

func (m *Machine) purse() purse { return m.funds() }

// purseBefore reads the balance now, since an action must be affordable before its steps and not
// after. A free action needs none, and may be the one that opens the account, so a panic is kept
// until the balance is asked for.
func (m *Machine) purseBefore(at Moment) func() purse {
	funds := m.funds()
	if funds == nil {
		return func() purse { return nil }
	}
	before := &earlierBalance{}
	before.read(funds, at.Member.Contact.Player)
	return func() purse { return before }
}

type earlierBalance struct {
	amount int64
	raised any
}

func (b *earlierBalance) read(funds Funds, player msgs.PlayerID) {
	defer func() { b.raised = recover() }()
	b.amount = funds.Balance(player)
}

func (b *earlierBalance) Balance(msgs.PlayerID) int64 {
	if b.raised != nil {
		panic(b.raised)
	}
	return b.amount
}

func (m *Machine) quote(at Moment, call Call) (Quote, error) {
	if call.Action.Query == nil {
		return Quote{}, nil
	}
	m.enter(call.Action.Name, "Query")
	return call.Action.Query(m.readable(call.Action.State), at, call.Params)
}

func (m *Machine) execute(at Moment, call Call) {
	if call.Action.Execute != nil {
		m.enter(call.Action.Name, "Execute")
		m.executed++
		call.Action.Execute(m.writable(call.Action.State), at, call.Params)
	}
}

func (m *Machine) record(at Moment, verdict *Verdict) {
	book, player, action := m.writable(0).(*Book), at.Member.Contact.Player, verdict.Action
	account := book.Accounts[player]
	if account == nil {
		account = &Account{ReadyAt: map[string]time.Duration{}}
		book.Accounts[player] = account
	}
	account.Actions, account.Spent, account.Last, account.LastAt = account.Actions+1, account.Spent+verdict.Cost, action.Name, at.Time
	if verdict.Position != nil {
		account.Position = new(*verdict.Position)
	}
	if action.Cooldown > 0 {
		account.ReadyAt[action.Name] = at.Clock + action.Cooldown
	}
}
