package e2e

import (
	"slices"
	"syscall"
	"testing"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
)

// ice is what hockey's page shows.
type ice struct {
	Score   [2]int
	Host    string
	Skaters []iceSkater
	Stats   struct{ Frame, Settled, Stalls, Replaced, Mismatches int }
}

type iceSkater struct {
	Name   string
	Silent bool
	At     struct{ X, Y float64 }
}

func (s ice) skater(name string) (found iceSkater) {
	if i := slices.IndexFunc(s.Skaters, func(k iceSkater) bool { return k.Name == name }); i >= 0 {
		found = s.Skaters[i]
	}
	return found
}

func (b *tab) awaitIce(what string, holds func(ice) bool) (shown ice) {
	b.t.Helper()
	eventually(b.t, what, func() bool {
		shown = evaluate[ice](b, `new Promise(requestAnimationFrame).then(() => import("./hockey.js")).then((page) => page.scene ?? {})`)
		return len(shown.Skaters) > 0 && holds(shown)
	})
	return shown
}

func TestABrowserAndNativePlayersFinishAGameOfHockeyThroughAKillOfTheHost(t *testing.T) {
	if !isolate(t, "chromium") {
		return
	}
	// Another match builds the page, so that this one's game does not pass meanwhile.
	builder := run(t, hockeyProgram(t), "host", "--json")
	awaitBuild(t, builder.ready().Invite)
	builder.signal(syscall.SIGKILL)
	ada := startChromium(t)

	native := func(name string, args ...string) *process {
		return run(t, hockeyProgram(t), append(args, "--name", name, "--autopilot", "--json", "--lag", "25ms")...)
	}
	host := native("Host", "host", "--period", "10s")
	invite := host.ready().Invite
	guests := []*process{native("Grace", "join", invite), native("Alan", "join", invite)}
	ada.do(chromedp.Navigate(invite))
	ada.fill("#name", "Ada")
	ada.screenshot("hockey-join")
	ada.press("#accept")
	ada.awaitIce("all four skate", func(s ice) bool {
		return !slices.ContainsFunc(s.Skaters, func(k iceSkater) bool { return k.Name == "" })
	})
	ada.key(input.DispatchKeyEventTypeKeyDown, "KeyS")
	ada.awaitIce("a key takes Ada to the boards", func(s ice) bool { return s.skater("Ada").At.Y > 200 })
	ada.key(input.DispatchKeyEventTypeKeyUp, "KeyS")
	ada.mouse(input.DispatchMouseEventTypeMousePressed, 550, 150)
	ada.awaitIce("the pointer takes her back", func(s ice) bool { return s.skater("Ada").At.Y < -80 })
	ada.mouse(input.DispatchMouseEventTypeMouseReleased, 550, 150)

	host.signal(syscall.SIGKILL)
	ada.do(chromedp.Click("#netcode"))
	killed := ada.awaitIce("another hosts, and a bot skates for the dead one", func(s ice) bool { return s.Host != "Host" && s.skater("Host").Silent })
	ada.screenshot("hockey")

	result := guests[0].await("result", func(e event) bool { return e.Frame > killed.Stats.Frame })
	end := ada.awaitIce("the page has settled the result", func(s ice) bool { return s.Stats.Settled >= result.Frame })
	ada.awaitText("#standings", "Games won")
	ada.screenshot("hockey-result")
	other := guests[1].await("result", func(e event) bool { return e.Frame == result.Frame })
	if end.Score != result.Score || other.Score != result.Score || end.Stats.Stalls+end.Stats.Mismatches > 0 {
		t.Errorf("the page ended with %+v, and the others with %v and %v", end, result.Score, other.Score)
	}
	t.Logf("it ended %v, with %+v", result.Score, end.Stats)

	ada.hide(true)
	awaitSettling(guests...)
	ada.hide(false)
	evaluate[string](ada, `document.getElementById("players").value = "2"`)
	ada.awaitIce("she is back, with a second player at her keyboard", func(s ice) bool { return s.skater("Ada +1").Name != "" && !s.skater("Ada").Silent })
	ada.do(chromedp.Click("#pause"))
	ada.awaitText("#banner", "Paused")
	ada.becomePhone().awaitTrue("the page fits a phone", `innerWidth === 390 && document.body.scrollWidth <= 390 && document.body.scrollHeight <= innerHeight`)
	ada.awaitIce("it is drawn again", func(ice) bool { return true })
	ada.screenshot("hockey-phone")
	expectOneGame(t, append(guests, host)...)
}
