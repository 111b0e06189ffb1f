//go:build !js && !pionv3

package rtc

import (
	"encoding/json"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/peerfray/peerfray/transport"
)

// rewriting carries signalling, and lets edit change each description.
func rewriting(edit func(kind signalKind, sdp string) string) func([]byte, func([]byte)) {
	return func(data []byte, deliver func([]byte)) {
		if s := (signal{}); json.Unmarshal(data, &s) == nil && (s.Kind == offerSignal || s.Kind == answerSignal) {
			s.Body = edit(s.Kind, s.Body)
			data, _ = json.Marshal(s)
		}
		deliver(data)
	}
}

func TestSNAPIsUsedOnlyIfBothEndsHaveIt(t *testing.T) {
	for _, answerer := range []string{"has it", "ignores it", "echoes it"} {
		t.Run(answerer, func(t *testing.T) {
			var offered atomic.Value
			a, b := newPair(t, Config{}, rewriting(func(kind signalKind, sdp string) string {
				switch {
				case kind == offerSignal && answerer != "has it":
					line := "a=sctp-init:" + sctpInit(sdp) + "\r\n"
					offered.Store(line)
					return strings.Replace(sdp, line, "", 1)
				case kind == answerSignal && answerer == "echoes it":
					return sdp + offered.Load().(string)
				}
				return sdp
			}))
			ab, ba := connect(a, b)
			ba.Send(transport.Main, []byte("at once"))
			if got := a.next(transport.Received, nil); string(got.Data) != "at once" {
				t.Errorf("got %+v", got)
			}
			for _, l := range []transport.Link{ab, ba} {
				if used := sctpInit(l.(*link).connection.RemoteDescription().SDP) != ""; used != (answerer == "has it") {
					t.Errorf("the link to %s uses SNAP: %t", l.Remote(), used)
				}
			}
		})
	}
}
