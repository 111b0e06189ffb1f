package enginetest

import (
	"errors"
	"testing"
	"time"

	"github.com/peerfray/peerfray/engine"
	"github.com/peerfray/peerfray/engine/internal/mesh"
	"github.com/peerfray/peerfray/engine/internal/rules"
	"github.com/peerfray/peerfray/host"
	"github.com/peerfray/peerfray/msgs"
	"github.com/peerfray/peerfray/transport"
)

func session(from, to *Peer) *mesh.Session { return from.run.core.Mesh().Session(to.ID()) }

// inject puts a packet on a link without the sender's engine.
func inject(from, to *Peer, channel transport.Channel, packet []byte) {
	to.run.watch.misbehaves = true
	from.run.node.LinkTo(to.run.address).Send(channel, packet)
}

func TestMalformedPacketsAreDroppedAndCounted(t *testing.T) {
	s, peers := newScene(t, 3, Options{Network: internet})
	bad := [][]byte{
		{}, {byte(msgs.KindFrame)}, {byte(msgs.KindFrame), 0xff, 0xff}, {0xfe},
		{6, 0x93, 0xdd, 0x7f, 0xff, 0xff, 0xff},    // a list of two billion
		msgs.Encode(&msgs.Handover{}),              // bare, outside the numbered stream
		append(msgs.Encode(&msgs.Segment{}), 1, 2), // bytes left over
		make([]byte, msgs.MaxPacket+1),
	}
	for _, packet := range bad {
		inject(peers[1], peers[2], transport.Bikes, packet)
		inject(peers[1], peers[2], transport.Main, packet)
	}
	session(peers[1], peers[2]).Send(&msgs.Post{Message: 99})
	session(peers[1], peers[2]).Send(&msgs.Post{Body: []byte{0xc1}})
	s.ok(s.Run(time.Second))
	s.ok(s.Settle())
	drops := peers[2].Match.Stats().Drops
	s.must(drops["malformed"] == uint64(2*len(bad)+2) && peers[2].routeTo(peers[1]) == "direct", "drops: %v", drops)
}

func TestPeerThatKeepsSendingBadInputIsDropped(t *testing.T) {
	floods := map[string]func(s *scene, from, to *Peer){
		"garbage": func(_ *scene, from, to *Peer) {
			for range 200 {
				inject(from, to, transport.Bikes, []byte{0xfe})
			}
		},
		"packets": func(_ *scene, from, to *Peer) {
			for range 25000 {
				inject(from, to, transport.Main, msgs.Encode(&msgs.Segment{}))
			}
		},
		"messages": func(_ *scene, from, to *Peer) {
			body, _ := msgs.MustShape[letter]().Encode(&letter{})
			for range 30000 {
				session(from, to).Send(&msgs.Post{Body: body})
			}
		},
	}
	for name, flood := range floods {
		t.Run(name, func(t *testing.T) {
			s, peers := newScene(t, 4, Options{Network: internet})
			peers[0].run.watch.misbehaves = true
			flood(s, peers[3], peers[0])
			s.ok(s.Until(2*time.Second, func() bool { return !peers[3].Running() }))
			s.must(errors.Is(peers[3].Err(), engine.ErrExpelled), "it ended with %v", peers[3].Err())
			s.ok(s.Settle())
			s.must(s.Report().Elections == 0 && len(s.Peers()) == 3, "the others did not play on: %+v", s.Report())
		})
	}
}

func TestSendingPastALimitIsRefusedAtOnce(t *testing.T) {
	s, peers := newScene(t, 2, Options{Network: internet})
	m := peers[1].Match
	_, err := s.game.scribble.Submit(m, scribble{make([]byte, msgs.MaxAction)})
	s.must(errors.Is(err, engine.ErrTooLarge), "a large action gave %v", err)
	err = s.game.letter.Send(m, letter{}, engine.PlayerID{1})
	s.must(errors.Is(err, engine.ErrNoSuchPlayer), "a stranger gave %v", err)

	accepted := func(try func() error) (count int) {
		for err := try(); !errors.Is(err, engine.ErrBusy); err = try() {
			s.ok(err)
			count++
			s.must(count < 100_000, "there is no limit")
		}
		return count
	}
	requests := accepted(func() error { _, err := s.game.scribble.Submit(m, scribble{[]byte{1}}); return err })
	messages := accepted(func() error { return s.game.letter.Broadcast(m, letter{}) })
	s.ok(s.Run(time.Second))
	s.ok(s.Settle())
	s.must(requests == host.MaxOpenRequests && len(s.game.table.Get(m).Paper) == requests && len(letters(s, peers[0])) == messages,
		"%d requests and %d messages were accepted, and not all arrived", requests, messages)
}

func TestHostOnlyMessagesFromAFollowerChangeNothing(t *testing.T) {
	s, peers := newScene(t, 3, Options{Network: internet})
	ledger := peers[1].replica().Ledger()
	forged := msgs.Entry{Epoch: ledger.Epoch, Index: ledger.Mark.Index + 1, Time: ledger.Time, Request: &msgs.Request{
		Player: peers[0].ID(), Incarnation: peers[0].run.core.Contact().Incarnation, Number: 1,
		Wish: msgs.Wish{Amendment: &msgs.Amendment{Verb: msgs.Ban, Player: peers[2].ID()}},
	}}
	forged.Hash = forged.HashAfter(ledger.Mark.Hash)
	state, _ := ledger.Snapshot()
	messages := []msgs.Message{
		&msgs.Append{Epoch: ledger.Epoch, Confirmed: forged.Index, Entries: []msgs.Entry{forged}},
		&msgs.Snapshot{Epoch: ledger.Epoch, Diverged: true, State: state},
		&msgs.Handover{Epoch: ledger.Epoch},
		&msgs.SetTime{Time: time.Hour},
	}
	for _, message := range messages {
		session(peers[1], peers[2]).Send(message)
	}
	inject(peers[1], peers[2], transport.Main, msgs.Encode(&msgs.YouQuit{Reason: *msgs.ErrBanned}))
	s.ok(s.Run(time.Second))
	s.ok(s.Settle())
	drops := peers[2].Match.Stats().Drops
	s.must(drops["not_entitled"] == uint64(len(messages)), "drops: %v", drops)
	s.must(peers[2].Running() && peers[2].Match.Time() < time.Minute && s.Report().Elections == 0, "a forgery had an effect")
}

func TestEnvelopeInAnothersNameIsDropped(t *testing.T) {
	s, peers := newScene(t, 3, Options{Network: internet})
	s.cutBoth(peers[0], peers[2])
	s.ok(s.Until(2*time.Second, func() bool { return peers[2].routeTo(peers[0]) == "peer" }))
	var overheard []byte
	s.network.Tap = func(from, to transport.Address, channel transport.Channel, packet []byte) {
		if from == peers[1].run.address && to == peers[2].run.address && channel == transport.Bikes && msgs.Kind(packet[0]).String() == "Envelope" {
			overheard = append(overheard[:0], packet...)
		}
	}
	s.ok(s.Run(time.Second))
	s.network.Tap = nil
	s.ok(s.Run(time.Second))
	before := peers[2].Match.Stats().Drops["relay"]
	s.network.Conditions.Jitter = 0
	inject(peers[1], peers[2], transport.Bikes, overheard)
	inject(peers[1], peers[2], transport.Bikes, msgs.Encode(&msgs.Envelope{Delivered: true, Peer: peers[0].ID(), Counter: 1 << 40, Sealed: make([]byte, 64)}))
	s.ok(s.Run(time.Second))
	s.must(peers[2].Match.Stats().Drops["relay"] >= before+2 && peers[2].routeTo(peers[0]) == "peer", "drops: %v", peers[2].Match.Stats().Drops)
}

func TestAGuestCannotTellItsHostThatItWasReplaced(t *testing.T) {
	s, peers := newScene(t, 2, Options{Network: internet})
	inject(peers[1], peers[0], transport.Main, msgs.Encode(&msgs.YouQuit{Reason: *msgs.ErrReplaced}))
	s.ok(s.Run(time.Second))
	s.must(peers[0].Running(), "the host ended with %v", peers[0].Err())
}

func TestBanOutlastsTheHostAndAKickExpires(t *testing.T) {
	s, peers := newScene(t, 5, Options{Network: internet, Rate: 5})
	founder, deputy, banned, kicked := peers[0], peers[1], peers[3], peers[4]
	moderate := func(_ engine.Request, err error) {
		t.Helper()
		s.ok(err)
		s.ok(s.Run(time.Second))
		s.ok(s.Settle())
	}
	moderate(deputy.Match.Ban(banned.ID()))
	s.must(errors.Is(seen[engine.Refused](s, deputy)[0].Err, engine.ErrForbidden) && banned.Running(), "a player who is no admin banned another")
	moderate(founder.Match.SetAdmin(deputy.ID(), true))
	moderate(deputy.Match.Ban(banned.ID()))
	moderate(deputy.Match.Kick(kicked.ID()))
	founder.Kill()
	s.ok(s.Settle())
	comeBack := func(p *Peer, want error) {
		t.Helper()
		p.Restart()
		s.ok(s.Settle())
		s.must(errors.Is(p.Err(), want), "%s got %v", p.Name, p.Err())
	}
	comeBack(banned, engine.ErrBanned)
	comeBack(kicked, engine.ErrKicked)
	s.ok(s.Run(host.KickBar))
	comeBack(banned, engine.ErrBanned)
	comeBack(kicked, nil)
	moderate(deputy.Match.Unban(banned.ID()))
	comeBack(banned, nil)
}

func TestAdminCanKickTheHost(t *testing.T) {
	for _, size := range []int{2, 4} {
		s, peers := newScene(t, size, Options{Network: internet})
		peers[0].Hide(true)
		s.ok(s.Run(time.Second))
		peers[0].Hide(false)
		leader := s.Host()
		player, _ := peers[0].Match.Player(leader.ID())
		s.must(leader != peers[0] && !player.Admin, "admin moved with the host role")
		_, err := peers[0].Match.Kick(leader.ID())
		s.ok(err)
		s.ok(s.Run(time.Second))
		s.ok(s.Settle())
		s.must(errors.Is(leader.Err(), engine.ErrKicked) && s.Report().Forks == 0, "got %v, report %+v", leader.Err(), s.Report())
	}
}

func TestAlteredStateIsReportedAndRepaired(t *testing.T) {
	protocolTable := func(p *Peer) *table { return p.replica().Ledger().Machine.(*rules.Machine).Lend(1).(*table) }
	alterations := map[string]func(*scene, *Peer){
		"a score":         func(_ *scene, p *Peer) { protocolTable(p).Scores[p.ID()] = 99 },
		"a pickup":        func(_ *scene, p *Peer) { protocolTable(p).Loose[0] = 77 },
		"a name":          func(_ *scene, p *Peer) { p.replica().Ledger().Roster.Members[0].Name = "Mallory" },
		"an admin":        func(_ *scene, p *Peer) { p.replica().Ledger().Roster.Members[1].Admin = true },
		"the settings":    func(_ *scene, p *Peer) { p.replica().Ledger().Roster.Settings.MaxPlayers = 9 },
		"the game's copy": func(s *scene, p *Peer) { s.game.table.Get(p.Match).Scores[p.ID()] = 99 },
	}
	for name, alter := range alterations {
		for _, test := range []struct{ size, victim int }{{2, 1}, {3, 0}, {5, 3}} {
			s, peers := newScene(t, test.size, Options{Network: internet})
			s.checker.tampered = true
			victim, other := peers[test.victim], peers[(test.victim+1)%test.size]
			alter(s, victim)
			if err := s.Until(2*time.Second, func() bool {
				return len(seen[engine.Reset](s, victim)) > 0 && victim.Match.StateHash() == other.Match.StateHash()
			}); err != nil {
				t.Fatalf("%s on peer %d of %d: %v", name, test.victim, test.size, err)
			}
			s.ok(s.Settle())
			s.must(seen[engine.Reset](s, victim)[0].Desync && len(seen[engine.Reset](s, other))+len(seen[engine.Left](s, other)) == 0,
				"%s: the others were disturbed", name)
		}
	}
}

func TestRulesThatPanicRefuseTheActionAndCrashNobody(t *testing.T) {
	game := engine.NewGame("careless", "1")
	row := engine.NewState(game, "row", engine.Hooks[[3]int]{})
	bump := engine.NewAction(row, "bump", engine.Rules[[3]int, int]{For: engine.Players, Execute: func(row *[3]int, _ engine.Context, i int) { row[i]++ }})
	s := &scene{t: t, events: map[*Peer][]engine.Event{}}
	s.Sim = New(game, Options{Play: func(p *Peer) Player { return recorder{s, p} }})
	peers, err := s.Start("a", "b")
	s.ok(err)
	for _, index := range []int{7, 1} {
		_, err = bump.Submit(peers[1].Match, index)
		s.ok(err)
	}
	s.ok(s.Settle())
	refused := seen[engine.Refused](s, peers[1])
	s.must(len(refused) == 1 && errors.Is(refused[0].Err, engine.ErrInvalid) && *row.Get(peers[0].Match) == [3]int{0, 1, 0}, "refused: %v", refused)
}

func TestNondeterministicActionIsCaught(t *testing.T) {
	for _, names := range [][]string{{"alone"}, {"a", "b"}} {
		game, calls := engine.NewGame("sloppy", "1"), 0
		total := engine.NewState(game, "total", engine.Hooks[int]{})
		add := engine.NewAction(total, "add", engine.Rules[int, struct{}]{Execute: func(total *int, _ engine.Context, _ struct{}) {
			calls++
			*total += calls
		}})
		s := New(game, Options{})
		peers, err := s.Start(names...)
		if err != nil {
			t.Fatal(err)
		}
		_, _ = add.Submit(peers[0].Match, struct{}{})
		if err := s.Run(3 * time.Second); !errors.Is(err, errNondeterministic) {
			t.Errorf("with %v: got %v", names, err)
		}
	}
}
