package e2e

import (
	"cmp"
	"math"
	"os"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
)

// lanPeer runs peerfray as it is by default: on every interface, which here is the namespace's.
func lanPeer(t *testing.T, args ...string) *process {
	t.Helper()
	return run(t, peerfray(t), append(args, "--json")...)
}

func (b *tab) awaitMoving(name string) {
	b.t.Helper()
	from := b.await(name+" has a ship", func(v view) bool { return v.ship(name).Hull > 0 }).ship(name)
	b.await(name+" moves", func(v view) bool { return math.Hypot(v.ship(name).X-from.X, v.ship(name).Y-from.Y) > 60 })
}

func TestBrowsersPlayAndTakeOverFromAKilledHost(t *testing.T) {
	if !isolate(t, "chromium") {
		return
	}
	native := lanPeer(t, "host", "--name", "Native", "--autopilot")
	invite := native.ready().Invite
	awaitBuild(t, invite)
	ada := startChromium(t)
	grace := ada.newTab()
	adaID, graceID := ada.play(invite, "Ada", "").ID, grace.play(invite, "Grace", "&autopilot=1").ID
	if evaluate[bool](ada, "isSecureContext") || adaID == graceID {
		t.Fatal("the page should come over plain http, and two tabs should be two players")
	}
	ada.awaitMoving("Native")
	ada.awaitMoving("Grace")
	grace.awaitMoving("Native")
	native.nextStats(func(e event) bool { return e.of(adaID).Updates > 0 && e.of(graceID).Updates > 0 })

	native.say("<img src=x> hello")
	ada.awaitText("#lines", "Native: <img src=x> hello")
	ada.key(input.DispatchKeyEventTypeKeyDown, "Enter")
	ada.do(chromedp.KeyEvent("was said\r"))
	native.await("chat", func(e event) bool { return e.From == adaID && e.Text == "was said" })
	ada.await("the browsers link directly", func(v view) bool { return v.player("Grace").Route == "direct" })
	before := native.await("stats", func(e event) bool { return e.of(graceID).Score+e.of(native.id()).Score > 0 })
	grace.screenshot("playing")

	native.signal(syscall.SIGKILL)
	for _, b := range []*tab{ada, grace} {
		after := b.await("a browser hosts", func(v view) bool { return v.player("Ada").Host || v.player("Grace").Host })
		if after.Epoch != 2 || after.Millis < before.MatchMS || after.player("Grace").Score < before.of(graceID).Score ||
			after.player("Native").Score < before.of(native.id()).Score {
			t.Errorf("before: %+v\nafter: %+v", before, after)
		}
		b.await("entries are confirmed", func(v view) bool { return v.Index > after.Index })
	}
	ada.awaitMoving("Grace")
	ada.screenshot("taken-over")
	grace.awaitText("#lines", "Ada is now an admin.")
	ada.await("the killed host has left", func(v view) bool { return len(v.Players) == 2 })
	ada.screenshot("new-admin")
}

func TestKeysFlyTheShip(t *testing.T) {
	if !isolate(t, "chromium") {
		return
	}
	// Nobody shoots, so nothing but a key can move the ship.
	invite := lanPeer(t, "host", "--password", "sesame").ready().Invite
	awaitBuild(t, invite)
	b := startChromium(t)
	b.do(chromedp.Navigate(invite + "/"))
	eventually(t, "the page has loaded", func() bool { return evaluate[bool](b, `!document.getElementById("join").disabled`) })
	b.screenshot("invited")
	b.do(chromedp.SendKeys("#name", "<i>Ada"), chromedp.Click("#join"))
	b.awaitText("#status", "needs a password")
	b.do(chromedp.SendKeys("#password", "barley"), chromedp.Click("#join"))
	b.awaitText("#status", "rong password")
	b.screenshot("wrong-password")
	b.do(chromedp.Evaluate[chromedp.Void](`document.getElementById("password").value = "sesame"`), chromedp.Click("#join"))
	b.awaitText("#players", "<i>Ada")

	still := b.await("the ship appears", func(v view) bool { return v.Ships[0].Hull > 0 })
	if later := b.await("time passes", func(v view) bool { return v.Millis > still.Millis+500 }); later.Ships[0] != still.Ships[0] {
		t.Fatalf("the ship moved by itself, from %+v to %+v", still.Ships[0], later.Ships[0])
	}
	b.key(input.DispatchKeyEventTypeKeyDown, "ArrowUp")
	b.awaitMoving("<i>Ada")
	b.key(input.DispatchKeyEventTypeKeyUp, "ArrowUp")
	b.do(chromedp.Click("#leave"), chromedp.Click("#really-leave"))
	b.awaitText("#status", "You have left")
}

func TestReadmeCommandWithABrowser(t *testing.T) {
	if !isolate(t, "chromium") {
		return
	}
	t.Chdir("../..")
	const command = "go run ./demo/cmd/peerfray host --bots 3"
	if readme, _ := os.ReadFile("README.md"); !strings.Contains(string(readme), command) {
		t.Fatal("the README no longer gives this command")
	}
	terminal := run(t, "go", strings.Fields(command)[1:]...)
	invite := terminal.awaitText(`http://\S+`)
	pid, _ := strconv.Atoi(terminal.awaitText(`process (\d+)`))
	awaitBuild(t, invite)
	ada := startChromium(t)
	seated := ada.play(invite, "Ada", "&autopilot=1")
	before := ada.await("all five are linked", func(v view) bool {
		return v.player("Bot 1").Route+v.player("Bot 2").Route+v.player("Bot 3").Route == "directdirectdirect"
	})
	if err := syscall.Kill(pid, syscall.SIGKILL); err != nil {
		t.Fatal(err)
	}
	after := ada.await("another hosts", func(v view) bool { return v.Epoch > before.Epoch })
	ada.await("entries are confirmed", func(v view) bool { return v.Index > after.Index })
	ada.awaitMoving("Bot 1")
	ada.screenshot("readme")

	// A bot has taken over the port, so the printed link still lets people in, and back in.
	eventually(t, "the old address lists the match", func() bool { return len(list(t, invite[:strings.LastIndex(invite, "/")])) == 1 })
	newcomer := lanPeer(t, "join", invite)
	newcomer.await("stats", func(e event) bool { return e.of(seated.ID).Updates > 0 })
	checkSameState(t, newcomer, lanPeer(t, "join", invite))
	awaitBuild(t, invite)
	ada.do(chromedp.Reload())
	newcomer.await("left", func(e event) bool { return e.Player == seated.ID })
	if again := ada.await("Ada is back", func(v view) bool { return v.player("Ada").Self }).player("Ada"); again.ID != seated.ID || again.Seat != seated.Seat {
		t.Errorf("was %+v, and after a reload is %+v", seated, again)
	}
}

func TestPageOffersASurvivorAndSaysGoodbye(t *testing.T) {
	if !isolate(t, "chromium") {
		return
	}
	host := lanPeer(t, "host")
	survivor := lanPeer(t, "join", host.ready().Invite, "--name", "Survivor")
	awaitBuild(t, host.ready().Invite)
	awaitBuild(t, survivor.ready().Invite)
	b := startChromium(t)
	seated := b.play(host.ready().Invite, "Ada", "")
	b.await("the survivor is linked", func(v view) bool { return v.player("Survivor").Route == "direct" })
	b.do(chromedp.Click("#invite"))
	b.awaitText("#copied", "is copied")
	b.screenshot("invite")
	if pasted := b.paste("#text"); pasted != host.ready().Invite && pasted != survivor.ready().Invite {
		t.Errorf("over plain HTTP, Invite copied %q", pasted)
	}
	b.do(chromedp.Click("#shared"))
	host.signal(syscall.SIGKILL)
	b.awaitText("#moved", "can no longer be reloaded")
	survivor.await("left", func(e event) bool { return e.Player == host.id() })
	b.screenshot("survivor")
	b.do(chromedp.Click("#survivor"))
	eventually(t, "the page comes from the survivor, with no key in its address", func() bool {
		return evaluate[string](b, "location.href") == survivor.ready().Invite+"?name=Ada"
	})
	if again := b.await("Ada is back", func(v view) bool { return v.player("Ada").Self }).player("Ada"); again.ID != seated.ID || again.Seat != seated.Seat {
		t.Errorf("was %+v, and at the survivor is %+v", seated, again)
	}

	closed := time.Now().UnixMilli()
	b.do(chromedp.Evaluate[chromedp.Void](`location.href = "about:blank"`))
	if left := survivor.await("left", func(e event) bool { return e.Player == seated.ID && e.T >= closed }); left.Reason != "quit" {
		t.Errorf("the tab left for %s", left.Reason)
	}
}

// PEERFRAY_HIDDEN_FOR lengthens the test. By default it just outlasts the roster's patience.
func TestHiddenTabHandsOverAndStays(t *testing.T) {
	if !isolate(t, "chromium") {
		return
	}
	hiddenFor, err := time.ParseDuration(cmp.Or(os.Getenv("PEERFRAY_HIDDEN_FOR"), "12s"))
	if err != nil {
		t.Fatal(err)
	}
	founder := lanPeer(t, "host")
	awaitBuild(t, founder.ready().Invite)
	b := startChromium(t)
	ada := b.play(founder.ready().Invite, "Ada", "")
	other := lanPeer(t, "join", founder.ready().Invite, "--name", "Other", "--autopilot")
	other.await("stats", meshed(3))
	founder.nextStats(meshed(3))
	founder.nextStats(meshed(3))
	founder.signal(syscall.SIGINT)
	first := other.await("host", nil)
	if first.Host != ada.ID {
		t.Fatal("the tab, which is next in line, did not become the host")
	}
	other.await("left", nil)

	b.hide(true)
	if second := other.await("host", func(e event) bool { return e.Epoch > first.Epoch }); second.Host != other.id() || second.Forked {
		t.Fatalf("the role did not move to the visible peer: %+v", second)
	}
	hidden := other.nextStats(func(e event) bool { return e.of(ada.ID).Away })
	within(t, hiddenFor+patience, "the time has passed", func() bool { return time.Now().UnixMilli() > hidden.T+hiddenFor.Milliseconds() })
	b.hide(false)
	other.nextStats(func(e event) bool { return !e.of(ada.ID).Away && e.of(ada.ID).Updates > 0 })
	b.awaitMoving("Other")
	if len(other.all("host")) != 2 || len(other.all("left")) != 1 {
		t.Errorf("the tab was dropped, or accused the host: %+v %+v", other.all("host"), other.all("left"))
	}
}
