package host

import (
	"testing"
	"time"

	"github.com/peerfray/peerfray/msgs"
)

func TestLeaseIsFenced(t *testing.T) {
	old, rival, next := msgs.Epoch{Counter: 1, Host: msgs.PlayerID{1}}, msgs.Epoch{Counter: 1, Host: msgs.PlayerID{2}}, msgs.Epoch{Counter: 2}
	var lease Lease
	for i, step := range []struct {
		epoch   msgs.Epoch
		at      time.Duration
		granted bool
	}{
		{old, 0, true}, {old, time.Second, true}, {rival, 2 * time.Second, false}, {next, 2 * time.Second, true},
		{old, 3 * time.Second, false}, {old, 2*time.Second + LeaseTime, true},
	} {
		if lease.Claim(step.epoch, step.at) != step.granted {
			t.Errorf("step %d: granted should be %t", i, step.granted)
		}
	}
}
