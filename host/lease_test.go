package host

import (
	"testing"
	"time"

	"github.com/peerfray/peerfray/msgs"
)

func TestLeaseIsFenced(t *testing.T) {
	player := func(n byte) msgs.PlayerID { return msgs.PlayerID{n} }
	epoch := func(counter uint64, host byte) msgs.Epoch { return msgs.Epoch{Counter: counter, Host: player(host)} }
	const holder, outsider = 1, 9
	for name, test := range map[string]struct {
		size     byte
		pledgers []byte
		claim    msgs.Epoch
		at       time.Duration
		granted  bool
	}{
		"renewal":                          {5, nil, epoch(5, holder), time.Second, true},
		"late renewal":                     {5, nil, epoch(5, holder), LeaseTime, true},
		"the holder's next epoch":          {5, nil, epoch(6, holder), 0, true},
		"a higher epoch alone":             {5, nil, epoch(6, 2), 0, false},
		"a minority":                       {5, []byte{3}, epoch(6, 2), 0, false},
		"half":                             {4, []byte{3}, epoch(6, 2), 0, false},
		"a minority padded with outsiders": {5, []byte{3, 3, outsider}, epoch(6, 2), 0, false},
		"a majority":                       {5, []byte{3, 4}, epoch(6, 2), 0, true},
		"a majority for an equal epoch":    {5, []byte{3, 4}, epoch(5, 2), 0, false},
		"a handoff":                        {5, []byte{holder}, epoch(6, 2), 0, true},
		"the follower of two":              {2, nil, epoch(6, 2), 0, true},
		"an outsider to two":               {2, nil, epoch(6, outsider), 0, false},
		"a lapsed lease":                   {5, nil, epoch(6, 2), LeaseTime, true},
		"a stale host, after the lapse":    {5, nil, epoch(4, 2), LeaseTime, false},
		"a former member, after the lapse": {5, nil, epoch(6, outsider), LeaseTime, false},
		"any member, once it is forgotten": {5, nil, epoch(1, outsider), LeaseMemory, true},
	} {
		var roster []msgs.PlayerID
		for n := range test.size {
			roster = append(roster, player(n+1))
		}
		var lease Lease
		lease.Claim(epoch(5, holder), roster, 0)
		for _, n := range test.pledgers {
			lease.Pledge(player(n), test.claim)
		}
		lease.Claim(epoch(5, holder), roster, 0) // a heartbeat that was on its way undoes no pledge
		if lease.Claim(test.claim, roster, test.at) != test.granted || test.granted != (lease.Epoch == test.claim) {
			t.Errorf("%s: granted should be %t, and the lease is %v's", name, test.granted, lease.Epoch)
		}
	}
}
