package chat

import (
	"bytes"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"
)

func each(viewers, line string) (lines []string) {
	for viewer := range strings.SplitSeq(viewers, ",") {
		lines = append(lines, viewer+": "+line)
	}
	return lines
}

const everyone = "Ada,Bob,Cy Young,Dee"

func system(viewers, text string) []string { return each(viewers, "system 254 [] "+text) }
func failed(viewers, text string) []string { return each(viewers, "error 253 [] "+text) }

var party = []string{"Bob: /invite Cy Young", "Cy Young: /accept"}

// The last line of each script is the one under test.
var commandTests = []struct {
	script []string
	shown  []string
	slate  string
}{
	{[]string{"Bob: hello, 世界 🎉"}, each("Ada,Bob,Dee", "say 0 [Bob] hello, 世界 🎉"), ""},
	{[]string{"Dee: hi"}, each(everyone, "say 0 [Dee] hi"), ""},
	{[]string{`Cy Young: \ME waves`}, each("Cy Young,Dee", "me 252 [Cy Young] waves"), ""},
	{[]string{"Cy Young: /yell a, b"}, each(everyone, "yell 253 [Cy Young] a, b"), ""},
	{[]string{"Bob: /g left"}, each("Ada,Bob", "guild 251 [Bob] left"), ""},
	{[]string{"Dee: /g left"}, failed("Dee", "You are on no team."), ""},
	{append(party[:2:2], "Bob: /p psst"), each("Bob,Cy Young", "party 251 [Bob] psst"), ""},
	{[]string{"Bob: /p psst"}, failed("Bob", "you are in no party"), ""},
	{[]string{"Bob: /pm cy young,one, two"}, each("Bob,Cy Young", "pm 252 [Bob] one, two"), ""},
	{[]string{"Bob: /pm Ada hello, you"}, each("Ada,Bob", "pm 252 [Bob] hello, you"), ""},
	{[]string{"Bob: /pm Eve, hi"}, failed("Bob", `There is no such player as "Eve". Usage: /pm PLAYER, TEXT`), ""},
	{[]string{"Dee: /name Cy", "Bob: /pm Cy Young man"}, failed("Bob", `That could mean "Cy" or "Cy Young"…`), ""},
	{[]string{"Ada: /op Dee", "Ada: /gm ours"}, each("Ada,Dee", "gm 254 [Ada] ours"), ""},

	{[]string{"Bob: /ignore Ada"}, each("Bob", "system 253 [] You are ignoring Ada."), ""},
	{[]string{"Bob: /ignore Bob"}, failed("Bob", "That is you…"), ""},
	{[]string{"Bob: /ignore Ada", "Bob: /unignore ada"}, each("Bob", "system 253 [] You are no longer ignoring Ada."), ""},
	{party[:1], slices.Concat(system("Bob", "Cy Young has been asked."), system("Cy Young", "Bob invites you to a party…")), ""},
	{party, slices.Concat(system("Bob", "You are in a party with Cy Young."), system("Cy Young", "You are in a party with Bob.")), ""},
	{[]string{"Bob: /accept"}, failed("Bob", "there is no offer…"), ""},
	{[]string{party[0], "Cy Young: /decline"}, slices.Concat(system("Bob", "Cy Young has declined."), system("Cy Young", "Done.")), ""},
	{append(party[:2:2], "Bob: /leave"), system("Bob,Cy Young", "You are no longer in a party with…"), ""},
	{[]string{"Bob: /trade Ada"}, slices.Concat(system("Ada", "Bob offers to swap…"), system("Bob", "Ada has been asked.")), ""},
	{[]string{"Bob: /trade Cy Young", "Cy Young: /trade"}, system("Bob,Cy Young", "You have traded with…"), "swap Bob Cy Young"},
	{[]string{"Bob: /trade Dee", "Dee: /trade"}, failed("Dee", "a spectator has nothing"), ""},
	{[]string{"Bob: /name Rob, Jr"}, system(everyone, "Bob is now called Rob, Jr."), ""},
	{[]string{"Bob: /name ADA"}, failed("Bob", "another player has that name"), ""},
	{[]string{"Ada: /pet all wait"}, system("Ada", "Done."), "pet [] stay"},
	{[]string{"Ada: /pet Pip, name, Sir Rex"}, system("Ada", "Done."), "pet [Pip] name Sir Rex"},

	{[]string{"Bob: /players"}, system("Bob", "Players in your area (3): Ada, Bob, Dee"), ""},
	{[]string{"Bob: /allplayers"}, system("Bob", "Players in the match (4): Ada, Bob, Cy Young, Dee"), ""},
	{[]string{"Bob: /time"}, system("Bob", "Time: 12:00"), ""},
	{[]string{"Bob: /date"}, system("Bob", "January 1st, year 1"), ""},
	{[]string{"Bob: /season"}, system("Bob", "Season: winter"), ""},
	{[]string{"Dee: /ping main"}, system("Dee,Dee,Dee", "…"), ""},
	{[]string{"Dee: /version"}, append(system("Dee", `Dee runs "v7".`), system("Dee,Dee,Dee", "…")...), ""},
	{[]string{"Bob: /help /PM"}, system("Bob", "/pm PLAYER, TEXT: Speaks to one player."), ""},
	{[]string{"Bob: /? kick"}, failed("Bob", `There is no help on "kick".`), ""},
	{[]string{"Bob: /dance a jig"}, system("Bob", "Bob dances a jig"), ""},
	{[]string{"Bob: /sing"}, failed("Bob", "Unknown command /sing. Type /help for a list."), ""},

	{[]string{"Ada: /kick cy young"}, system("Ada", "Cy Young has been kicked."), ""},
	{[]string{"Ada: /ban Bob"}, system("Ada", "Bob has been banned."), ""},
	{[]string{"Ada: /ban Bob", "Ada: /unban bob"}, system("Ada", "Bob may come back."), ""},
	{[]string{"Ada: /mute Bob"}, slices.Concat(system("Ada", "Bob is muted."), system("Bob", "An admin has muted you.")), ""},
	{[]string{"Ada: /mute Bob", "Bob: /yell hey"}, failed("Bob", "you are muted"), ""},
	{[]string{"Ada: /mute Bob", "Ada: /unmute Bob"}, slices.Concat(system("Ada", "Bob may speak again."), system("Bob", "You may speak again.")), ""},
	{[]string{"Ada: /op Bob"}, system(everyone, "Bob is now an admin."), ""},
	{[]string{"Ada: /op Bob", "Ada: /deop Bob"}, system(everyone, "Bob is not an admin."), ""},
	{[]string{"Ada: /op Bob", "Bob: /deop Ada"}, failed("Bob", "not permitted: the founder cannot be moderated"), ""},
	{[]string{"Ada: /handover Bob"}, system("Ada", "Bob has been asked to host."), ""},
	{[]string{"Ada: /warp Cellar"}, system("Ada", "Done."), "warp Ada Cellar"},
	{[]string{"Ada: /warp nonsense"}, failed("Ada", "the world knows no nonsense"), ""},
	{[]string{"Ada: /warpother Cy Young Hall"}, system("Ada", "Done."), "warp Cy Young Hall"},
	{[]string{"Ada: /xp 5"}, system("Ada", "Done."), "xp Ada 5"},
	{[]string{"Ada: /xp 99999999999"}, failed("Ada", `"99999999999" is not a whole number…`), ""},
	{[]string{"Ada: /gold -5"}, system("Ada", "Done."), "gold Ada -5"},
	{[]string{"Ada: /setattribute hull,7"}, system("Ada", "Done."), "set Ada hull 7 false"},
	{[]string{"Ada: /setattributemax hull 7"}, system("Ada", "Done."), "set Ada hull 7 true"},
	{[]string{"Ada: /ability Fire Ball, 2"}, system("Ada", "Done."), "ability Ada Fire Ball 2"},
	{[]string{"Ada: /give Long Sword"}, system("Ada", "Done."), "give Ada Long Sword"},
	{[]string{"Ada: /weather Thunder"}, system("Ada", "Done."), "weather storm"},
	{[]string{"Ada: /script shout, hear, hear"}, append(system("Ada", "The script shout has run."), each(everyone, "system 250 [] hear, hear")...), ""},
	{[]string{"Ada: /netdump 1"}, slices.Concat(system("Ada", "Tracing packets for 1 s."), system("Ada", "The trace is in a file that starts # …")), ""},
}

func TestEveryCommand(t *testing.T) {
	settings := map[string]Settings{"Ada": {SaveTrace: func(trace string) (string, error) {
		if !strings.Contains(trace, `is "Cy Young"`) || !strings.Contains(trace, "beat: working") {
			return "", fmt.Errorf("the trace is %q", trace)
		}
		return "a file that starts " + trace[:9], nil
	}}}
	tested := map[string]bool{}
	for _, test := range commandTests {
		last := test.script[len(test.script)-1]
		t.Run(last, func(t *testing.T) {
			r := newRoom(t, settings)
			r.expect(r.play(test.script...), test.shown...)
			if r.slate() != test.slate {
				t.Errorf("the world got %q", r.slate())
			}
			_, typed, _ := strings.Cut(last, ": ")
			name, _, _ := cutCommand(typed)
			command := r.members["Ada"].names[name]
			if command == nil {
				return
			}
			// Hosting grants nothing, so the one who is refused is the host.
			if tested[command.Names[0]] = true; command.Admin {
				r = newRoom(t, settings)
				r.play("Ada: /handover Dee")
				r.expect(r.play("Dee: "+typed), failed("Dee", "Only an admin may use /"+name+".")...)
				if r.sim.Host().Name != "Dee" || r.slate() != "" {
					t.Errorf("the host is %s, and the world got %q", r.sim.Host().Name, r.slate())
				}
			}
		})
	}
	for _, command := range builtIn() {
		if !tested[command.Names[0]] {
			t.Errorf("/%s has no test", command.Names[0])
		}
	}
}

func languages() map[string]*Language {
	german, _ := BuiltInLanguage("de")
	return map[string]*Language{"en": nil, "de": german}
}

func TestEveryCommandThatHelpListsDispatchesInEachLanguage(t *testing.T) {
	for code, language := range languages() {
		r := newRoom(t, map[string]Settings{"Ada": {Language: language}})
		ada := r.members["Ada"]
		listed := slices.DeleteFunc(strings.Fields(strings.Join(r.play("Ada: /help")[1:], " ")), func(word string) bool { return word[0] != '/' })
		if len(listed) != len(builtIn()) {
			t.Errorf("%s: /help lists %v", code, listed)
		}
		for _, command := range builtIn() {
			listed = append(listed, "/"+strings.ToUpper(command.Names[0]))
		}
		for _, name := range listed {
			shown := r.play("Ada: " + name)
			if len(shown) == 0 || strings.Contains(shown[0], ada.translate(saysUnknown, "")[:9]) {
				t.Errorf("%s: %s gave %q", code, name, shown)
			}
		}
	}
}

func TestGermanIsComplete(t *testing.T) {
	german := languages()["de"]
	var wanted [][2]string
	for key := range phrases {
		wanted = append(wanted, [2]string{"reply", key})
	}
	for _, command := range builtIn() {
		wanted = append(wanted, [2]string{"command", command.Names[0]}, [2]string{"help", command.Names[0]})
		for _, param := range command.Params {
			wanted = append(wanted, [2]string{"argument", param.Name})
		}
	}
	for _, key := range wanted {
		if german.texts[key] == "" {
			t.Error("missing:", key)
		}
	}
	r := newRoom(t, map[string]Settings{"Bob": {Language: german}})
	r.expect(r.play("Bob: /DATUM"), system("Bob", "1. Januar im Jahr 1")...)
	r.expect(r.play("Bob: /FLÜSTERN Ada"), failed("Bob", "Es fehlt: Text. So geht es: /flüstern SPIELER, TEXT")...)
	r.expect(r.play("Bob: /leave"), failed("Bob", "Du bist in keiner Gruppe.")...)
}

func TestWrongLanguageGetsALineAndACause(t *testing.T) {
	r := newRoom(t, nil)
	for text, want := range map[string]string{
		"command me":             "line 3: a line is",
		"comand me = x":          `line 3: "comand" is none of`,
		"reply done = S\xfc\xdf": "line 3: the text is not UTF-8",
		"command me = a b":       "line 3: a command's name is one word",
		"command mee = x":        `line 3: there is no command "mee"`,
		"command me = yell":      "/yell would be both",
		"reply dome = x":         `line 3: there is no reply "dome"`,
		"reply done = {1}":       "line 3: the reply \"done\" has no {1}",
		"reply seasons = a, b":   "line 3: the reply \"seasons\" is 4 names",
	} {
		language, err := ParseLanguage([]byte("\ufeffpeerfray-language 1\r\n\r\n" + text))
		if err == nil {
			_, err = r.chat.Open(r.members["Ada"].match, Settings{Language: language})
		}
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("wanted %q, and got %v", want, err)
		}
	}
}

func TestIgnoreListThatIsNotUTF8IsRefused(t *testing.T) {
	if _, err := parseIgnored("\n" + strings.Repeat("0", 64) + " Ren\xe9"); err == nil || !strings.Contains(err.Error(), "line 2: the text is not UTF-8") {
		t.Errorf("got %v", err)
	}
}

func TestOddArgumentsAlwaysGetAReply(t *testing.T) {
	r := newRoom(t, nil)
	for _, command := range builtIn() {
		for _, arguments := range []string{"", " ", " ,", " , ,,", " nonsense", " nonsense, nonsense", " nonsense 1 2 3 4"} {
			typed := "/" + command.Names[0] + arguments
			if shown := r.play("Ada: " + typed); !slices.ContainsFunc(shown, func(line string) bool { return strings.HasPrefix(line, "Ada: ") }) {
				t.Errorf("%q got no reply", typed)
			}
			r.play("Ada: /name Ada")
		}
	}
}

func TestCommandsWhileTheSenderOrTheTargetLeaves(t *testing.T) {
	for _, test := range commandTests {
		name, text, _ := strings.Cut(test.script[len(test.script)-1], ": ")
		for _, leaver := range []string{name, "Bob", "Cy Young"} {
			r := newRoom(t, nil)
			r.play(test.script[:len(test.script)-1]...)
			r.members[leaver].match.Leave()
			r.ok(r.sim.Run(time.Duration(len(text)%4) * 15 * time.Millisecond))
			r.members[name].Type(text)
			if shown := r.pass(4 * time.Second); !slices.ContainsFunc(shown, func(line string) bool { return strings.HasPrefix(line, name+": ") }) {
				t.Errorf("%s got no reply to %q while %s left", name, text, leaver)
			}
		}
	}
}

func TestCompletion(t *testing.T) {
	r := newRoom(t, nil)
	for typed, want := range map[string]string{
		"Bob: /p":               "/p |/pet |/ping |/players |/pm ",
		"Bob: /wa":              "",
		`Ada: \WA`:              `\warp |\warpother `,
		"Bob: /pm c":            "/pm Cy Young, ",
		"Ada: /warpother Bob, ": "/warpother Bob, Cellar|/warpother Bob, Hall",
		"Ada: /weather s":       "/weather snow|/weather storm|/weather sun",
		"Bob: /help un":         "/help unignore",
		"Bob: hello":            "",
	} {
		name, text, _ := strings.Cut(typed, ": ")
		if got := strings.Join(r.members[name].Complete(text), "|"); got != want {
			t.Errorf("%s gave %q", typed, got)
		}
	}
}

func TestDocumentedCommandsAreTheRegistry(t *testing.T) {
	document, err := os.ReadFile("../../docs/chat.md")
	if err != nil {
		t.Fatal(err)
	}
	s := newRoom(t, nil).members["Ada"]
	for _, command := range builtIn() {
		row := fmt.Sprintf("| `%s` | %s | %s |", s.usage(&command), map[bool]string{true: "admins", false: "all"}[command.Admin], command.Help)
		if !bytes.Contains(document, []byte(row)) {
			t.Errorf("missing:\n%s", row)
		}
	}
	if rows := bytes.Count(document, []byte("\n| `/")); rows != len(builtIn()) {
		t.Errorf("%d commands are documented, of %d", rows, len(builtIn()))
	}
}

func FuzzTyping(f *testing.F) {
	for _, test := range commandTests {
		_, text, _ := strings.Cut(test.script[len(test.script)-1], ": ")
		f.Add(text)
	}
	r := newRoom(f, nil)
	f.Fuzz(func(t *testing.T, text string) {
		s, _ := r.chat.Open(r.members["Ada"].match, Settings{})
		s.Complete(text)
		s.Type(text)
		for _, line := range s.Lines() {
			if strings.ContainsAny(line.Text, "\x1b\n\r\u202e") || line.Text == "" {
				t.Fatalf("%q showed %q", text, line.Text)
			}
		}
	})
}

func FuzzLanguageAndIgnoreList(f *testing.F) {
	file, _ := languageFiles.ReadFile("languages/de.txt")
	f.Add(file)
	f.Add([]byte(strings.Repeat("ab", 32) + " Ada\r\n"))
	r := newRoom(f, nil)
	f.Fuzz(func(t *testing.T, file []byte) {
		language, _ := ParseLanguage(file)
		for _, settings := range []Settings{{Language: language}, {Ignored: string(file)}} {
			if s, err := r.chat.Open(r.members["Ada"].match, settings); err == nil {
				for _, text := range []string{"/help", "/date", "/season", "/pm", "/unignore Ada"} {
					s.Type(text)
				}
				if len(s.Lines()) < 5 {
					t.Fatal("a command got no reply")
				}
			}
		}
	})
}
