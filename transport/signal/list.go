package signal

import (
	"context"
	"encoding/json"
	"fmt"
	"net/url"
	"strconv"

	"github.com/peerfray/peerfray/msgs"
)

const (
	// DefaultPage is how many listings a page holds, which is about 20 KB.
	DefaultPage = 100
	// MaxPage is how many may be asked for.
	MaxPage = 500
	// maxPages ends a list that a tracker never would, and maxPageBytes a page.
	maxPages     = 100
	maxPageBytes = 1 << 20
)

// Listing is what anyone may learn of a match. It holds no address.
type Listing struct {
	Code       msgs.Code `json:"code"`
	Name       string    `json:"name"`
	Game       string    `json:"game"`
	Version    string    `json:"version"`
	Level      string    `json:"level"`
	Mode       string    `json:"mode"`
	Host       string    `json:"host"` // the host's name
	Players    int       `json:"players"`
	MaxPlayers int       `json:"max_players"`
	Password   bool      `json:"password"` // joining needs one
}

// Clean makes the listing safe to show.
func (l *Listing) Clean() {
	for _, text := range []*string{(*string)(&l.Code), &l.Name, &l.Game, &l.Version, &l.Level, &l.Mode, &l.Host} {
		*text = msgs.CleanText(*text, msgs.MaxName)
	}
	l.MaxPlayers = min(max(l.MaxPlayers, 0), msgs.MaxPlayers)
	l.Players = min(max(l.Players, 0), msgs.MaxPlayers)
}

// Filter picks listings. Its zero value picks them all.
type Filter struct {
	Game, Version, Mode string
	// FreeSeats is the least number of players for whom there must be room.
	FreeSeats int
}

func (f Filter) cleaned() Filter {
	for _, text := range []*string{&f.Game, &f.Version, &f.Mode} {
		*text = msgs.CleanText(*text, msgs.MaxName)
	}
	return f
}

// Query asks for a page of the list, which is in order of code.
type Query struct {
	Filter
	After msgs.Code
	Limit int
}

// Picks reports whether a listing passes the query's filter.
func (q *Query) Picks(l *Listing) bool {
	return (q.Game == "" || q.Game == l.Game) && (q.Version == "" || q.Version == l.Version) &&
		(q.Mode == "" || q.Mode == l.Mode) && (q.FreeSeats <= 0 || l.MaxPlayers-l.Players >= q.FreeSeats)
}

// ParseQuery reads the parameters of a request for the list.
func ParseQuery(values url.Values) (Query, error) {
	q := Query{
		Filter: Filter{Game: values.Get("game"), Version: values.Get("version"), Mode: values.Get("mode")}.cleaned(),
		After:  msgs.Code(values.Get("after")), Limit: DefaultPage,
	}
	for name, number := range map[string]*int{"free": &q.FreeSeats, "limit": &q.Limit} {
		if text := values.Get(name); text != "" {
			var err error
			if *number, err = strconv.Atoi(text); err != nil || *number < 0 {
				return Query{}, fmt.Errorf("%s must be a whole number", name)
			}
		}
	}
	q.Limit = min(q.Limit, MaxPage)
	return q, nil
}

// List returns a tracker's matches. Its error matches [msgs.ErrUnreachable].
func List(ctx context.Context, tracker string, filter Filter) ([]Listing, error) {
	var listings []Listing
	query := url.Values{
		"game": {filter.Game}, "version": {filter.Version}, "mode": {filter.Mode},
		"free": {strconv.Itoa(max(filter.FreeSeats, 0))}, "limit": {strconv.Itoa(MaxPage)},
	}
	for range maxPages {
		page, err := fetchPage(ctx, tracker, query)
		if err != nil {
			return nil, unreachable(tracker, err)
		}
		if listings = append(listings, page...); len(page) != MaxPage {
			break
		}
		query.Set("after", string(page[len(page)-1].Code))
	}
	return listings, nil
}

func fetchPage(ctx context.Context, tracker string, query url.Values) (page []Listing, err error) {
	ctx, cancel := context.WithTimeout(ctx, AnswerTime)
	defer cancel()
	body, err := fetch(ctx, tracker+MatchesPath+"?"+query.Encode())
	if err != nil {
		return nil, err
	}
	if err := json.Unmarshal(body, &page); err != nil {
		return nil, fmt.Errorf("its answer is not a list of matches: %w", err)
	}
	for i := range page {
		page[i].Clean()
	}
	return page, nil
}
