package online

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"path"
	"slices"
	"strings"

	"github.com/peerfray/peerfray/msgs"
	"github.com/peerfray/peerfray/transport/signal"
)

// invitation is a match and the places where it may be found. As a link it is
// http://door/CODE?tracker=URL, where the door may itself be a tracker.
type invitation struct {
	code     msgs.Code // empty if the invite names only a door
	trackers []string
}

func link(door string, code msgs.Code, tracker string) string {
	switch {
	case tracker == "":
		return door + "/" + string(code)
	case door == "":
		return tracker + "/" + string(code)
	}
	return door + "/" + string(code) + "?tracker=" + tracker
}

// parseInvite reads an invite as people paste it: perhaps in quotes or brackets, or
// with the full stop of the sentence that it ended.
func parseInvite(text, tracker string) (*invitation, error) {
	text = strings.Trim(text, " \t\r\n\"'<>().,;")
	if text == "" {
		return nil, errors.New("no invite: give a link, a code or host:port")
	}
	target, trackers := &invitation{}, []string{tracker}
	if !strings.ContainsAny(text, ":/") {
		code, err := msgs.ParseCode(text)
		if err != nil {
			return nil, msgs.ErrUnknownCode.Because(err.Error())
		}
		if tracker == "" {
			return nil, fmt.Errorf("the code %s alone does not say where the match is: give a tracker, or the whole link", code)
		}
		target.code = code
	} else {
		if !strings.Contains(text, "://") {
			text = "http://" + text
		}
		u, err := url.Parse(text)
		if err != nil {
			return nil, fmt.Errorf("the invite is not a link: %w", err)
		}
		if folder, last := path.Split(strings.TrimRight(u.Path, "/")); last != "" {
			if target.code, err = msgs.ParseCode(last); err != nil {
				return nil, msgs.ErrUnknownCode.Because(err.Error())
			}
			u.Path = folder
		}
		trackers = []string{u.String(), u.Query().Get("tracker"), tracker}
	}
	for _, text := range slices.DeleteFunc(trackers, func(text string) bool { return text == "" }) {
		parsed, err := signal.ParseTracker(text)
		if err != nil {
			return nil, err
		}
		if !slices.Contains(target.trackers, parsed) {
			target.trackers = append(target.trackers, parsed)
		}
	}
	return target, nil
}

// resolveInvite asks a door for its match's code, if the invite has none.
func resolveInvite(ctx context.Context, text, tracker string) (*invitation, error) {
	target, err := parseInvite(text, tracker)
	if err != nil || target.code != "" {
		return target, err
	}
	door := target.trackers[0]
	listings, err := List(ctx, door)
	switch {
	case err != nil:
		return nil, err
	case len(listings) == 0:
		return nil, &msgs.Refusal{Code: msgs.ErrUnknownCode.Code, Message: "there is no match at " + door}
	case len(listings) > 1:
		return nil, fmt.Errorf("there are %d matches at %s: give the code of one", len(listings), door)
	}
	target.code, err = msgs.ParseCode(string(listings[0].Code))
	return target, err
}
