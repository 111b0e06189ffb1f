package e2e

import (
	"path/filepath"
	"syscall"
	"testing"

	"github.com/chromedp/chromedp"
)

func TestTutorialsGamePlaysInTerminalsAndABrowser(t *testing.T) {
	if !isolate(t, "chromium") {
		return
	}
	program := filepath.Join(t.TempDir(), "chain")
	goIn(t, tutorialModule(t), nil, "build", "-o", program, ".")
	first := run(t, program)
	invite := first.awaitText(`Invite: (\S+)`)
	awaitBuild(t, invite)
	second, b := run(t, program, invite), startChromium(t)
	second.awaitText("So far")
	b.do(chromedp.Navigate(invite))
	b.awaitText("#console", "So far")
	first.say("oak")
	second.awaitText(`\["go" "oak"\]`)
	second.say("owl")
	second.awaitText(`starts as "oak" ends`)

	first.signal(syscall.SIGINT)
	b.do(chromedp.SendKeys("#line", "kite\r"))
	second.awaitText(`\["go" "oak" "kite"\]`)
	second.say("elm")
	b.awaitText("#console", `"kite" "elm"]`)
}
