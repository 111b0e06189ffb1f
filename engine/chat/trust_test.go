package chat

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/peerfray/peerfray/engine"
	"github.com/peerfray/peerfray/engine/enginetest"
	"github.com/peerfray/peerfray/engine/replay"
)

func TestWhisperIsOnNoOtherLinkAndInNoReplay(t *testing.T) {
	var log bytes.Buffer
	r := newRoom(t, map[string]Settings{"Bob": {Log: &log, LogMode: LogAlways}})
	r.play("Ada: /op Bob", "Ada: /invite Bob", "Bob: /accept")
	ada, bob := r.members["Ada"].peer, r.members["Bob"].peer
	files, recorders := map[string]*bytes.Buffer{}, []*replay.Recorder{}
	for name, m := range r.members {
		files[name] = &bytes.Buffer{}
		recorder, err := replay.Record(m.match, files[name])
		r.ok(err)
		recorders = append(recorders, recorder)
	}
	overheard := 0
	r.sim.Eavesdrop(func(from, to *enginetest.Peer, packet []byte) {
		if bytes.Contains(packet, []byte("SECRET")) {
			if overheard++; from != ada || to != bob {
				t.Errorf("%s sent it to %s", from.Name, to.Name)
			}
		}
	})
	for _, route := range []string{"direct", "peer"} {
		overheard = 0
		for _, command := range []string{"/pm Bob,", "/p", "/g", "/gm"} {
			if shown := r.play("Ada: " + command + " SECRET"); len(shown) != 2 || ada.Match.Stats().Links[bob.ID()].Route != route {
				t.Errorf("%s by the %s route showed %q", command, route, shown)
			}
		}
		if overheard == 0 && route == "direct" {
			t.Error("the eavesdropper would not know a whisper if it saw one")
		}
		r.sim.Cut(ada, bob)
		r.pass(2 * time.Second)
	}
	r.play("Ada: /yell PUBLIC")
	for _, recorder := range recorders {
		r.ok(recorder.Close())
	}
	files["the log"] = &log
	for name, file := range files {
		if strings.Contains(file.String(), "SECRET") || !strings.Contains(file.String(), "PUBLIC") {
			t.Errorf("%s holds the whisper, or lacks the yell", name)
		}
	}
}

func TestNoLineCanBeForged(t *testing.T) {
	r := newRoom(t, nil)
	dee := r.members["Dee"].match
	for _, kind := range []Kind{System, Error, Admins, Party, Guild, "\xfe"} {
		r.ok(errors.Join(r.chat.speech.Broadcast(dee, speech{kind, "forged"}), r.chat.whisper.Broadcast(dee, speech{kind, "forged"})))
	}
	r.ok(r.chat.probe[engine.Reliable].Broadcast(dee, probe{Number: 1, Answered: true, Version: true, Text: "forged"}))
	_, err := r.chat.announce.Submit(dee, announcement{Text: "forged"})
	r.ok(err)
	_, err = r.chat.mute.Submit(dee, setMute{r.id("Bob"), true})
	r.ok(err)
	r.expect(r.pass(time.Second))

	r.ok(r.chat.speech.Send(dee, speech{Say, "\xfe<Ada> a\r\n\x1b[2Jb\u202ec" + strings.Repeat("d", 9999)}, r.id("Bob")))
	shown := r.pass(time.Second)
	r.expect(shown, "Bob: say 0 [Dee] \ufffd<Ada> a  [2Jbcddd…")
	if len(shown[0]) > MaxLine+50 {
		t.Error("a long line was not cut")
	}
}

func TestMuteIsEnforcedByHearersAndOutlastsLeaving(t *testing.T) {
	r := newRoom(t, nil)
	r.play("Ada: /mute Bob")
	r.members["Ada"].peer.Kill()
	r.members["Bob"].match.Leave()
	r.pass(3 * time.Minute)
	r.members["Bob"].peer.Restart()
	r.ok(r.sim.Settle())
	r.ok(r.chat.speech.Broadcast(r.members["Bob"].match, speech{Yell, "heard?"}))
	r.expect(r.play("Bob: /invite Dee"), failed("Bob", "you are muted")...)
}

func TestIgnoringCoversEveryKindFollowsTheKeyAndLasts(t *testing.T) {
	settings := map[string]Settings{}
	settings["Bob"] = Settings{SaveIgnored: func(list string) error {
		settings["Bob"] = Settings{Ignored: list}
		return nil
	}}
	r := newRoom(t, settings)
	r.play("Ada: /op Bob", "Ada: /invite Bob", "Bob: /accept", "Bob: /ignore Ada", "Ada: /name Eve")
	r.members["Bob"].peer.Restart()
	r.ok(r.sim.Settle())
	for _, text := range []string{"hi", "/me hi", "/yell hi", "/g hi", "/p hi", "/gm hi", "/pm Bob, hi", "/trade Bob"} {
		shown := r.play("Ada: " + text)
		if len(shown) == 0 || slices.ContainsFunc(shown, func(line string) bool { return strings.HasPrefix(line, "Bob:") || strings.Contains(line, "error") }) {
			t.Errorf("%s showed %q", text, shown)
		}
	}
	r.expect(r.play("Bob: /trade"), failed("Bob", "there is no offer…")...)
	r.expect(r.play("Bob: /unignore Eve", "Ada: /pm Bob, hi"), each("Ada,Bob", "pm 252 [Eve] hi")...)
}

func TestPartiesHoldEightAndSurviveTheHost(t *testing.T) {
	r := newRoom(t, nil)
	guests := []string{"Cy Young", "Dee", "e", "f", "g", "h", "i", "j"}
	r.add(guests[2:]...)
	for _, guest := range guests {
		r.play("Bob: /invite " + guest)
	}
	r.members["Ada"].peer.Kill()
	for _, guest := range guests[:MaxParty-1] {
		r.play(guest + ": /accept")
	}
	r.expect(r.play("j: /accept"), failed("j", "the party is full")...)
	r.expect(r.play("e: /invite j"), failed("e", "the party is full")...)
	if shown := r.play("Dee: /p all here"); len(shown) != MaxParty {
		t.Errorf("shown: %q", shown)
	}
	r.expect(r.pass(OfferTime), slices.Concat(system("Bob", "Your offer to j has lapsed."), system("j", "The offer from Bob has lapsed."))...)
}

func TestLimitsTellTheSender(t *testing.T) {
	r := newRoom(t, nil)
	r.expect(r.play("Bob: "+strings.Repeat("é", MaxLine+1)), failed("Bob", "The line has 501 characters…")...)
	for i := range lineBurst + 1 {
		r.members["Bob"].Type(fmt.Sprint("/pm Ada, ", i))
	}
	shown := r.pass(time.Second)
	if len(shown) != 2*lineBurst+1 {
		t.Errorf("%d lines", len(shown))
	}
	r.expect(shown[len(shown)-1:], failed("Bob", "You are sending too fast…")...)

	for range 3 * heardBurst {
		r.ok(r.chat.speech.Send(r.members["Dee"].match, speech{Say, "spam"}, r.id("Ada")))
	}
	if heard := len(r.pass(time.Second)); heard > heardBurst+heardRate {
		t.Errorf("a program that ignores the limit got %d lines through", heard)
	}
}

func TestLogModes(t *testing.T) {
	for want, settings := range map[string]Settings{
		"":                             {LogMode: LogNever},
		`say "Cellar" "Cy Young" two|`: {LogMode: LogOneArea, LogArea: "cellar"},
		`say "Hall" "Bob" one|say "Cellar" "Cy Young" two|`: {LogMode: LogAlways},
	} {
		var log strings.Builder
		settings.Log = &log
		newRoom(t, map[string]Settings{"Dee": settings}).play("Bob: one", "Cy Young: two", "Cy Young: /pm Dee, three")
		got := ""
		for line := range strings.Lines(log.String()) {
			stamp, rest, _ := strings.Cut(strings.TrimSpace(line), " ")
			if _, err := time.Parse(time.RFC3339, stamp); err == nil {
				got += rest + "|"
			}
		}
		if got != want {
			t.Errorf("mode %d logged %q", settings.LogMode, log.String())
		}
	}
}

func TestPingOfASilentPlayerSaysSo(t *testing.T) {
	r := newRoom(t, nil)
	r.members["Cy Young"].peer.Kill()
	for _, line := range r.play("Bob: /ping") {
		if !strings.HasSuffix(line, " ms on BIKES") {
			t.Error(line)
		}
	}
	r.expect(r.pass(answerTime), failed("Bob", "Cy Young did not answer.")...)
}

func TestCalendar(t *testing.T) {
	const day = 24 * 60 * worldMinute
	for at, want := range map[time.Duration]Date{
		59 * time.Second: {1, 1, 1, 1, 12, 9}, day / 2: {1, 1, 1, 2, 0, 0}, 84 * day: {1, 2, 4, 1, 12, 0},
		335 * day: {1, 4, 12, 28, 12, 0}, 336 * day: {2, 1, 1, 1, 12, 0},
	} {
		if got := DateAt(at); got != want {
			t.Errorf("at %v: %+v", at, got)
		}
	}
	if got := ordinalEnding(2) + ordinalEnding(11) + ordinalEnding(13) + ordinalEnding(23); got != "ndththrd" {
		t.Error(got)
	}
}

func TestInvisibleMarkDoesNotTurnAWhisperIntoSpeech(t *testing.T) {
	r := newRoom(t, nil)
	r.expect(r.play("Ada: \ufeff \u200b/pm Bob, secret"), each("Ada,Bob", "pm 252 [Ada] secret")...)
}

func TestIgnoredPlayerCanNeitherSpeakByItsNameNorCancelAnOffer(t *testing.T) {
	r := newRoom(t, nil)
	r.play("Ada: /ignore Dee", "Ada: /mute Cy Young", "Bob: /invite Ada", "Dee: /invite Ada")
	if shown := strings.Join(slices.Concat(r.play("Dee: /name look"), r.play("Cy Young: /name here")), "\n"); strings.Contains(shown, "Ada: ") || !strings.Contains(shown, "Bob: ") {
		t.Errorf("shown:\n%s", shown)
	}
	r.expect(r.play("Ada: /accept", "Ada: /p hi"), each("Ada,Bob", "party 251 [Ada] hi")...)
}

func TestTwoBansUnderOneNameCanEachBeLifted(t *testing.T) {
	r := newRoom(t, nil)
	r.play("Ada: /ban Bob", "Dee: /name Bob", "Ada: /ban Bob", "Ada: /unban Bob 2")
	if barred := r.members["Ada"].match.Barred(); len(barred) != 1 {
		t.Errorf("barred: %+v", barred)
	}
}

func TestScriptsTextKeepsItsCommas(t *testing.T) {
	r := newRoom(t, nil)
	if shown := r.play("Ada: /script SHOUT Hello, all"); !slices.Contains(shown, "Bob: system 250 [] Hello, all") {
		t.Errorf("shown: %q", shown)
	}
}
