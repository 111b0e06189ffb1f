package online

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"path"
	"slices"
	"strings"

	"github.com/peerfray/peerfray/engine"
	"github.com/peerfray/peerfray/engine/internal/rules"
	"github.com/peerfray/peerfray/engine/online/internal/meeting"
	"github.com/peerfray/peerfray/msgs"
	"github.com/peerfray/peerfray/transport/signal"
)

// invitation is a match and the places where it may be found. As a link it is
// http://door/CODE?tracker=URL, where the door may itself be a tracker. A page on static hosting,
// which cannot be at every code, has http://site/page?code=CODE&tracker=URL.
// Either, or a bare code, may end in #meet=RELAY,RELAY,SECRET, which a browser sends to no server.
type invitation struct {
	code     msgs.Code // empty if the invite names only a door
	door     string
	trackers []string
	place    *meeting.Place // on relays, if it names one
}

const placeMark = "#meet="

// places leaves out the door if this peer is to hide its address from the door's owner.
func (i *invitation) places(hidden bool) []string {
	if i.door == "" || slices.Contains(i.trackers, i.door) || hidden && len(i.trackers) > 0 {
		return i.trackers
	}
	return append([]string{i.door}, i.trackers...)
}

func link(door string, code msgs.Code, tracker string) string {
	switch {
	case door == "" && tracker == "":
		return string(code)
	case door == "" || tracker == "":
		return door + tracker + "/" + string(code)
	}
	return door + "/" + string(code) + "?tracker=" + tracker
}

// maxInvite has room for two trackers and every relay.
const maxInvite = 8 << 10

// wrapping is what surrounds an invite that was copied from a message.
const wrapping = " \t\r\n\u00a0\ufeff\"'`“”‘’«»<>().,;!?。"

// parseInvite reads an invite as people paste it: perhaps in quotes or brackets, or
// with the full stop of the sentence that it ended. An empty one names nothing but the tracker.
func parseInvite(text, tracker string) (target *invitation, err error) {
	if len(text) > maxInvite {
		return nil, fmt.Errorf("an invite is at most %d bytes, and this has %d", maxInvite, len(text))
	}
	text, place, meets := strings.Cut(strings.Trim(cmp.Or(pageInvite(text), text), wrapping), placeMark)
	target = &invitation{}
	switch code, notCode := msgs.ParseCode(strings.TrimRight(text, "/")); {
	case text == "":
	case notCode == nil:
		target.code = code
	case !strings.ContainsAny(text, ":/"):
		return nil, msgs.ErrUnknownCode.Because(notCode.Error())
	default:
		if target, err = parseLink(text, meets); err != nil {
			return nil, err
		}
	}
	if meets {
		if err := target.addPlace(place); err != nil {
			return nil, err
		}
	}
	if err := target.addTracker(tracker); err != nil {
		return nil, err
	}
	return target, nil
}

func parseLink(text string, meets bool) (*invitation, error) {
	if !strings.Contains(text, "://") {
		text = "http://" + text
	}
	u, err := url.Parse(text)
	if err != nil {
		return nil, fmt.Errorf("the invite is not a link: %w", err)
	}
	target, query := &invitation{}, u.Query()
	var code string
	if code = query.Get("code"); code == "" {
		u.Path, code = path.Split(strings.TrimRight(u.Path, "/"))
	} else {
		u.Path, _ = path.Split(u.Path)
	}
	if code != "" {
		if target.code, err = msgs.ParseCode(strings.Trim(code, wrapping+"/")); err != nil {
			return nil, msgs.ErrUnknownCode.Because(err.Error())
		}
	}
	if !query.Has("code") || query.Get("tracker") == "" && !meets {
		if target.door, err = signal.ParseTracker((&url.URL{Scheme: u.Scheme, Host: u.Host, Path: u.Path}).String()); err != nil {
			return nil, err
		}
	}
	return target, target.addTracker(query.Get("tracker"))
}

// addPlace undoes the escapes that chat programs add to a link.
func (i *invitation) addPlace(text string) (err error) {
	if i.code == "" {
		return msgs.ErrUnknownCode.Because("the invite holds none before " + placeMark)
	}
	if text, err = url.PathUnescape(text); err != nil {
		return fmt.Errorf("the invite is not a link: %w", err)
	}
	i.place, err = meeting.ParsePlace(text)
	return err
}

func (i *invitation) addTracker(text string) error {
	if text == "" {
		return nil
	}
	tracker, err := signal.ParseTracker(text)
	if err == nil && !slices.Contains(i.trackers, tracker) {
		i.trackers = append(i.trackers, tracker)
	}
	return err
}

// resolveInvite finds the code of the only match there is, if the invite has none.
func resolveInvite(ctx context.Context, game *engine.Game, text string, options *Options) (*invitation, error) {
	target, err := parseInvite(text, options.Tracker)
	if err != nil || target.code != "" {
		return target, err
	}
	// At a door another game's match is not passed over, so that the join can say what is wrong.
	place, where, filter := "", "on the LAN", Filter{}
	if target.door == "" {
		filter.Game = (*rules.Opaque)(game).Unwrap().Name
	}
	if places := target.places(options.RelayOnly); len(places) > 0 {
		place, where = places[0], "at "+places[0]
	} else if !options.searchesLAN() {
		return nil, errors.New("no invite: give a link, a code or host:port, since a peer on loopback or a relay-only one does not search the LAN")
	}
	listings, err := List(ctx, place, filter)
	switch {
	case err != nil:
		return nil, err
	case len(listings) == 0:
		return nil, &msgs.Refusal{Code: msgs.ErrUnknownCode.Code, Message: "there is no match " + where + ", or it is unlisted and needs its code"}
	case len(listings) > 1:
		return nil, fmt.Errorf("there are %d matches %s: list them, and give the code of one", len(listings), where)
	}
	target.code, err = msgs.ParseCode(string(listings[0].Code))
	return target, err
}
