package stored

import (
	"time"

	"github.com/peerfray/peerfray/host"
)

// Each type is named for its live counterpart, where the fields are explained, and for the format
// that first had it. Times are in nanoseconds.

var format1 = &Format{
	Version: 1, entry: layoutOf[entry1](), image: layoutOf[image1](), book: layoutOf[book1](),
	tornWrites: true, hashesSnapshot: true,
	upgrade: func(r *host.Roster) {
		r.Settings.FillSeats, r.Settings.SeatHold = true, 2*time.Minute
		for m := range r.Present {
			m.Votes = true
		}
	},
}

type (
	player = [32]byte
	hash   = [16]byte
)

type entry1 struct {
	Epoch   epoch1
	Index   uint64
	Time    int64
	Hash    hash
	View    *view1
	Join    *applicant1
	Leave   *leave1
	Check   *check1
	Request *request1
}

type epoch1 struct {
	Counter uint64
	Host    player
}

type view1 struct {
	Roster []applicant1
	Forked bool
	Quit   []player
}

type applicant1 struct {
	Contact    contact1
	Stint      uint64
	Name, Door string
}

type contact1 struct {
	Player      player
	Incarnation uint64
	Address     string
}

type leave1 struct {
	Player player
	Reason uint8
}

type check1 struct{ Succession []uint8 }

type request1 struct {
	Player              player
	Incarnation, Number uint64
	Wish                wish1
	Refusal             *refusal1
}

type wish1 struct {
	Action    uint16
	Body      []byte
	Amendment *amendment1
}

type amendment1 struct {
	Verb   uint8
	Player player
	Name   string
	Rate   int
}

type refusal1 struct{ Code, Message string }

type image1 struct {
	Mark     mark1
	Epoch    epoch1
	Time     int64
	Roster   roster1
	Sections [][]byte // the book, and then the game's states
}

type mark1 struct {
	Index uint64
	Hash  hash
}

type roster1 struct {
	Settings   settings1
	Lineage    lineage1
	Founder    player
	Members    []member1
	Bans       []ban1
	Succession []uint8
}

type settings1 struct {
	Name                string
	MaxPlayers, Rate    int
	Tracker             string
	Unlisted, RelayOnly bool
}

type lineage1 struct {
	Depth uint64
	Tag   uint32
}

type member1 struct {
	Contact        contact1
	Stint          uint64
	Name, Door     string
	Seat           uint8
	Admin, Present bool
	LeftAt         int64
	Reason         uint8
	Applied        uint64
	Since          hash
}

type ban1 struct {
	Player player
	Name   string
	Until  int64
}

type book1 struct {
	Paused       bool
	Stopped, Lag int64
	Grants       map[string]map[string]bool
	Groups       map[player]string
	Accounts     map[player]*account1
}

type account1 struct {
	Actions  int
	Spent    int64
	Last     string
	LastAt   int64
	Position *position1
	ReadyAt  map[string]int64
}

type position1 struct{ X, Y, Z int32 }
