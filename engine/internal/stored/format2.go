package stored

// Format 2 keeps votes apart from presence, and holds what a heal is decided by. Its state hashes
// are over [msgs.Shape.Digest] of each of a game's states. It shares with format 1 each type that
// did not change.

var format2 = &Format{Version: 2, entry: layoutOf[entry2](), image: layoutOf[image2](), book: layoutOf[book1]()}

type entry2 struct {
	Epoch   epoch1
	Index   uint64
	Time    int64
	Hash    hash
	View    *view2
	Join    *applicant1
	Leave   *leave1
	Check   *check2
	Request *request2
	Vote    *vote2
	Promote *player
}

type view2 struct {
	Roster []applicant1
	Forked bool
	Quit   []player
	Voters []applicant1
	Parent branch2
}

type branch2 struct {
	Lineage      lineage1
	Held, Agreed logPosition2
}

type logPosition2 struct{ Counter, Index uint64 }

type check2 struct {
	Succession []uint8
	Play       int64
}

type request2 struct {
	Player              player
	Incarnation, Number uint64
	Wish                wish2
	Refusal             *refusal1
}

type wish2 struct {
	Action    uint16
	Body      []byte
	Amendment *amendment1
	MaxCost   *int64
}

type vote2 struct {
	Player player
	Stint  uint64
	Votes  bool
}

type image2 struct {
	Mark     mark1
	Epoch    epoch1
	Time     int64
	Roster   roster2
	Sections [][]byte
}

type roster2 struct {
	Settings   settings2
	Lineage    lineage1
	Founder    player
	Members    []member2
	Bans       []ban1
	Succession []uint8
	Closed     bool
	Preferred  player
	Branches   []branch2
	Agreed     logPosition2
	Play       int64
}

type settings2 struct {
	Name                   string
	MaxPlayers, Rate       int
	Tracker                string
	Unlisted, RelayOnly    bool
	SilenceLimit, SeatHold int64
	FillSeats, PassAdmin   bool
}

type member2 struct {
	Contact        contact1
	Stint          uint64
	Name, Door     string
	Seat           uint8
	Admin, Present bool
	LeftAt         int64
	Reason         uint8
	Applied        uint64
	Since          hash
	Votes          bool
}
