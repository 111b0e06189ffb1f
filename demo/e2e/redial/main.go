//go:build js

// Command redial makes a long session's failed attempts at a link in a few seconds. The page's title
// says how it ended.
package main

import (
	"fmt"
	"log/slog"
	"strings"
	"syscall/js"
	"time"

	"github.com/peerfray/peerfray/transport"
	"github.com/peerfray/peerfray/transport/rtc"
)

const attempts = 600

// failures takes the log's lines that say that an attempt has ended.
type failures chan string

func (f failures) Write(line []byte) (int, error) {
	if strings.Contains(string(line), "signalling failed") {
		f <- string(line)
	}
	return len(line), nil
}

func main() {
	js.Global().Get("document").Set("title", redial())
	select {}
}

// redial sends offers that the browser rejects, each of which costs a connection as any attempt does.
func redial() string {
	failed := make(failures)
	network, err := rtc.New(rtc.Config{Address: "self", Log: slog.New(slog.NewTextHandler(failed, &slog.HandlerOptions{Level: slog.LevelDebug}))})
	if err != nil {
		return "ended: " + err.Error()
	}
	for i := range attempts {
		network.Signal(transport.Address(fmt.Sprint(i)), fmt.Appendf(nil, `{"kind":"offer","id":%d,"body":"no SDP"}`, i))
		if line := <-failed; !strings.Contains(line, "setRemoteDescription") {
			return fmt.Sprint("ended: attempt ", i, ": ", line)
		}
		if i%10 == 0 {
			time.Sleep(time.Millisecond) // the page learns of collections only between tasks
		}
	}
	return "ended: well"
}
