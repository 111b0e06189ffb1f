//go:build unix

package e2e

import (
	"fmt"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"
)

// startMatch returns peers that all fly and are all linked. The first is the host.
func startMatch(t testing.TB, size int, tracker string) []*process {
	t.Helper()
	flags := []string{"--autopilot", "--tracker", tracker}
	peers := []*process{peer(t, append([]string{"host", "--name", "p0"}, flags...)...)}
	for i := 1; i < size; i++ {
		peers = append(peers, peer(t, append([]string{"join", peers[0].ready().Code, "--name", fmt.Sprint("p", i)}, flags...)...))
	}
	for _, p := range peers {
		p.await("stats", meshed(size))
	}
	return peers
}

// checkOneHistory fails if two peers confirmed different entries, a pickup had two winners,
// or a survivor lacks an entry that anyone saw confirmed.
func checkOneHistory(t testing.TB, everyone, survivors []*process) {
	t.Helper()
	hashes, winners, last := map[int64]string{}, map[int64]int64{}, int64(0)
	for _, p := range everyone {
		for _, e := range p.all("confirmed") {
			if hash, known := hashes[e.Index]; known && hash != e.Hash {
				t.Fatalf("entry %d was confirmed as both %s and %s", e.Index, hash, e.Hash)
			}
			if index, taken := winners[e.Pickup]; e.Kind == "take" && taken && index != e.Index {
				t.Fatalf("pickup %d was taken at both %d and %d", e.Pickup, index, e.Index)
			}
			hashes[e.Index], winners[e.Pickup], last = e.Hash, e.Index, max(last, e.Index)
		}
	}
	for _, p := range survivors {
		if e := p.await("confirmed", func(e event) bool { return e.Index >= last }); e.Index == last && e.Hash != hashes[last] {
			t.Fatalf("entry %d was replaced", last)
		}
		confirmed := p.all("confirmed")
		if int(confirmed[len(confirmed)-1].Index-confirmed[0].Index) != len(confirmed)-1 || len(p.all("reset")) > 0 {
			t.Fatalf("%v skipped entries, or was reset", p.command.Args)
		}
	}
}

// checkSameState compares only what two peers report once they follow the same host. Until then
// each may be on its own side of a fork, where one index stands for different entries.
func checkSameState(t testing.TB, a, b *process) {
	t.Helper()
	eventually(t, "two peers follow the same host", func() bool {
		one, other := a.lastHost(), b.lastHost()
		return one.Host == other.Host && one.Epoch == other.Epoch
	})
	since := time.Now().UnixMilli()
	eventually(t, "two peers report the same index", func() bool {
		for _, one := range a.all("stats") {
			for _, other := range b.all("stats") {
				if min(one.T, other.T) >= since && one.Index == other.Index {
					if one.StateHash != other.StateHash {
						t.Fatalf("at index %d the states are %s and %s", one.Index, one.StateHash, other.StateHash)
					}
					return true
				}
			}
		}
		return false
	})
}

// awaitNewHost returns the change of host that follows an epoch, which all must agree on.
func awaitNewHost(t testing.TB, peers []*process, after int64) event {
	t.Helper()
	var agreed event
	for i, p := range peers {
		change := p.await("host", func(e event) bool { return e.Epoch > after })
		if i == 0 {
			agreed = change
		}
		if change.Host != agreed.Host || change.Epoch != agreed.Epoch || change.Forked {
			t.Fatalf("one peer saw %+v and another %+v", agreed, change)
		}
	}
	return agreed
}

func TestMatchOutlivesItsHost(t *testing.T) {
	t.Parallel()
	for _, size := range []int{5, 2} {
		for name, signal := range map[string]syscall.Signal{"SIGKILL": syscall.SIGKILL, "SIGINT": syscall.SIGINT} {
			t.Run(fmt.Sprint(size, " peers ", name), func(t *testing.T) {
				_, tracker := startTracker(t, "127.0.0.1:0")
				peers := startMatch(t, size, tracker)
				host, survivors, code := peers[0], peers[1:], peers[0].ready().Code
				host.await("confirmed", func(e event) bool { return e.Kind == "take" })
				struck := time.Now().UnixMilli()
				host.signal(signal)

				change := awaitNewHost(t, survivors, host.ready().Epoch)
				if code := host.exitCode(); signal == syscall.SIGINT && (code != 0 || host.await("closed", nil).Reason != "left") {
					t.Errorf("the host left with status %d", code)
				}
				for _, p := range survivors {
					p.await("confirmed", func(e event) bool { return e.Kind == "take" && e.T > change.T })
					checkPlayWentOn(t, p, survivors, struck)
				}
				successor := survivors[slices.IndexFunc(survivors, func(p *process) bool { return p.id() == change.Host })]
				hostName := successor.await("joined", func(e event) bool { return e.Player == change.Host }).Name
				eventually(t, "the tracker lists the match once, under its new host", func() bool {
					listings := list(t, tracker)
					return len(listings) == 1 && listings[0].Code == code && listings[0].Host == hostName
				})

				newcomer := peer(t, "join", code, "--tracker", tracker)
				checkSameState(t, newcomer, survivors[0])
				checkOneHistory(t, append(peers, newcomer), survivors)
			})
		}
	}
}

// checkPlayWentOn fails if a peer's clock went back, or it went a second without seeing
// another survivor move. BenchmarkFailover measures the gaps themselves.
func checkPlayWentOn(t *testing.T, p *process, survivors []*process, since int64) {
	t.Helper()
	p.await("stats", func(e event) bool { return e.T > since+1500 })
	var clock int64
	for _, stats := range p.all("stats") {
		if stats.MatchMS < clock {
			t.Errorf("the clock went from %d back to %d", clock, stats.MatchMS)
		}
		clock = stats.MatchMS
		for _, other := range survivors {
			if seen := stats.of(other.id()); stats.T > since && other != p && (seen.Updates == 0 || seen.Route != "direct") {
				t.Errorf("movement paused: %+v", seen)
			}
		}
	}
}

func (p *process) awaitAdmin(name string) {
	p.t.Helper()
	p.await("chat", func(e event) bool { return e.Text == name+" is now an admin." && e.From == "" })
}

func TestKilledFounderLeavesOnlyAfterTheTakeoverAndHasAnHeir(t *testing.T) {
	t.Parallel()
	founder := peer(t, "host")
	heir := peer(t, "join", founder.ready().Invite, "--name", "Ada")
	heir.ready()
	other := peer(t, "join", founder.ready().Invite, "--name", "Grace")
	for _, p := range []*process{founder, heir, other} {
		p.await("stats", meshed(3))
	}
	founder.signal(syscall.SIGKILL)
	change := awaitNewHost(t, []*process{heir, other}, 1)
	other.await("stats", func(e event) bool { return e.T > change.T && len(e.Players) == 3 })
	heir.awaitAdmin("Ada")
	other.awaitAdmin("Ada")
	if left := other.all("left"); len(left) != 1 || left[0].Player != founder.id() || left[0].Reason != "timeout" {
		t.Errorf("these left: %+v", left)
	}
	heir.say("/kick Grace")
	other.await("error", func(e event) bool { return e.Code == "kicked" })
}

func TestBotsCarryOnTheLinkOfTheirKilledHost(t *testing.T) {
	t.Parallel()
	host := peer(t, "host", "--bots", "3")
	invite := host.ready().Invite
	host.await("stats", meshed(4))
	player := peer(t, "join", invite, "--autopilot", "--name", "Ada")
	player.await("stats", meshed(5))
	host.signal(syscall.SIGKILL)
	awaitNewHost(t, []*process{player}, 1)

	door := invite[:len(invite)-len("/"+host.ready().Code)]
	eventually(t, "the old address lists the match", func() bool {
		listings := list(t, door)
		return len(listings) == 1 && listings[0].Code == host.ready().Code
	})
	newcomer := peer(t, "join", invite)
	checkSameState(t, newcomer, player)
	checkOneHistory(t, []*process{host, player, newcomer}, []*process{player})
	player.awaitAdmin("Ada") // by way of a bot, whose seat is lower

	player.signal(syscall.SIGINT)
	newcomer.signal(syscall.SIGTERM)
	eventually(t, "the bots, left alone, go too", func() bool { return len(list(t, door)) == 0 && !groupRuns(host) })
}

func TestBotsLeaveWithAHostThatQuits(t *testing.T) {
	t.Parallel()
	host := peer(t, "host", "--bots", "3")
	player := peer(t, "join", host.ready().Invite)
	player.await("stats", meshed(5))
	host.signal(syscall.SIGINT)
	player.nextStats(meshed(1))
	if host.exitCode() != 0 || groupRuns(host) {
		t.Error("the host failed, or left bots running")
	}
	for _, e := range player.all("left") {
		if e.Reason != "quit" {
			t.Errorf("%s left for %s", e.Name, e.Reason)
		}
	}
}

func TestMatchOutlivesItsTracker(t *testing.T) {
	t.Parallel()
	tracker, url := startTracker(t, "127.0.0.1:0")
	peers := startMatch(t, 3, url)
	tracker.signal(syscall.SIGKILL)
	peers[0].signal(syscall.SIGKILL)
	awaitNewHost(t, peers[1:], 1)

	// Any member's door leads in, and the mesh carries the signalling to the rest.
	throughDoor := peer(t, "join", peers[1].ready().Invite)
	throughDoor.await("stats", func(e event) bool { return e.of(peers[2].id()).Route == "direct" })

	tracker.exitCode()
	startTracker(t, url[len("http://"):])
	eventually(t, "the restarted tracker lists the match", func() bool { return len(list(t, url)) == 1 })
	checkSameState(t, peer(t, "join", peers[0].ready().Code, "--tracker", url), throughDoor)
}

func TestKilledPlayerReturnsToItsSeat(t *testing.T) {
	t.Parallel()
	_, tracker := startTracker(t, "127.0.0.1:0")
	peers, identity := startMatch(t, 3, tracker), identityFile(t)
	join := func() *process {
		return peer(t, "join", peers[0].ready().Invite, "--identity", identity, "--name", "Ada", "--autopilot")
	}
	first := join()
	peers[0].await("stats", func(e event) bool { return e.of(first.id()).Score > 0 })
	if twin := join(); twin.id() == first.id() {
		t.Error("a second copy played under a key that was in use")
	}
	first.signal(syscall.SIGKILL)
	first.exitCode()
	second := join()
	isAda := func(e event) bool { return e.Player == first.id() }
	if second.id() != first.id() || second.await("joined", isAda).Seat != first.await("joined", isAda).Seat ||
		second.await("stats", nil).of(first.id()).Score == 0 {
		t.Error("the player came back without its id, seat or score")
	}
}

func TestStoppedHostWakesAsAFollower(t *testing.T) {
	t.Parallel()
	_, tracker := startTracker(t, "127.0.0.1:0")
	peers := startMatch(t, 3, tracker)
	peers[0].signal(syscall.SIGSTOP)
	change := awaitNewHost(t, peers[1:], 1)
	peers[1].await("left", func(e event) bool { return e.Player == peers[0].id() && e.Reason == "timeout" })
	peers[0].signal(syscall.SIGCONT)
	peers[0].await("host", nil)
	for _, p := range peers {
		p.nextStats(meshed(3))
		if changes := p.all("host"); len(changes) != 1 || changes[0].Host != change.Host {
			t.Errorf("changes of host: %+v", changes)
		}
	}
	checkOneHistory(t, peers, peers)
}

func TestBuildsOnPionV3AndV4PlayTogether(t *testing.T) {
	skipUnlessAll(t, "it compiles a second WebRTC stack")
	t.Parallel()
	v3 := built(t, "peerfray-v3", "demo/cmd/peerfray", nil, "-tags=pionv3")
	v4 := built(t, "peerfray-v4", "demo/cmd/peerfray", nil)
	for program, want := range map[string]string{v3: "pion/webrtc/v3", v4: "pion/webrtc/v4"} {
		run(t, "go", "version", "-m", program).awaitText(want)
	}
	flags := []string{"--listen", "127.0.0.1:0", "--json", "--autopilot"}
	peers := []*process{run(t, v3, append([]string{"host"}, flags...)...)}
	for _, program := range []string{v4, v3, v4} {
		peers = append(peers, run(t, program, append([]string{"join", peers[len(peers)-1].ready().Invite}, flags...)...))
	}
	for _, p := range peers {
		p.await("stats", func(e event) bool {
			return meshed(4)(e) && !slices.ContainsFunc(peers, func(other *process) bool { return other != p && e.of(other.id()).Updates == 0 })
		})
	}
	peers[0].signal(syscall.SIGKILL)
	awaitNewHost(t, peers[1:], 1)
	checkSameState(t, peers[1], peers[2])
	checkOneHistory(t, peers, peers[1:])
}

func TestChaosCrashesTheHostAndBringsItBack(t *testing.T) {
	t.Parallel()
	founder := peer(t, "host", "--bots", "3", "--chaos", "5s")
	victim := founder.await("host", nil)
	back := founder.await("joined", func(e event) bool { return e.Player == victim.Host && e.T > victim.T })
	if next := founder.await("host", func(e event) bool { return e.Epoch > victim.Epoch }); next.Forked || next.T > back.T || !strings.Contains(founder.text(), "Chaos: crashing") {
		t.Errorf("after %+v came %+v", victim, next)
	}
}
