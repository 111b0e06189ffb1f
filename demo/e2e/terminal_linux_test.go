package e2e

import (
	"os/exec"
	"strings"
	"testing"
)

func TestTerminalHasColoursUnlessAskedNotTo(t *testing.T) {
	t.Parallel()
	if _, err := exec.LookPath("script"); err != nil {
		skip(t, "it needs script, for a terminal")
	}
	for setting, coloured := range map[string]bool{"NO_COLOR=": true, "NO_COLOR=1": false} {
		p := run(t, "script", "-qfc", "exec env TERM=xterm "+setting+" "+peerfray(t)+" host --listen 127.0.0.1:0 --duration 1m", "/dev/null")
		p.awaitText("Type to chat")
		p.say("/yell hello")
		if line := p.awaitText(`.*\[yell\].*hello`); strings.Contains(line, "\x1b[31m") != coloured {
			t.Errorf("with %s: %q", setting, line)
		}
		p.say("\x03")
		p.exitCode()
	}
}
