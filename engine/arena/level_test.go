package arena

import (
	"encoding/binary"
	"reflect"
	"slices"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/peerfray/peerfray/engine"
	"github.com/peerfray/peerfray/msgs/world"
)

func TestLevelLoadsTheSameHoweverItWasSaved(t *testing.T) {
	file, _ := levelFiles.ReadFile("levels/vaults.level")
	text := string(file)
	want, _ := ParseLevel(file)
	wide := []byte{0xff, 0xfe}
	for _, unit := range utf16.Encode([]rune(text)) {
		wide = binary.LittleEndian.AppendUint16(wide, unit)
	}
	for name, variant := range map[string]string{
		"Notepad":        "\ufeff" + strings.ReplaceAll(text, "\n", "\r\n"),
		"old Mac":        strings.ReplaceAll(text, "\n", "\r"),
		"UTF-16":         string(wide),
		"airy":           "\n\n" + strings.ReplaceAll(strings.ReplaceAll(text, " ", " \t"), "\n", "  \n\n  "),
		"word processor": strings.ReplaceAll(strings.ReplaceAll(text, " -", "\u00a0\u2212"), "wall", "Wall"),
		"no last break":  strings.TrimSpace(text),
	} {
		if got, err := ParseLevel([]byte(variant)); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestWrongLevelGetsALineAndACause(t *testing.T) {
	const start = "peerfray-level 1\r\nname Hall\r\n\r\nsize 0 0 500 500\r\nspawn 50 50\r\n"
	for text, want := range map[string]string{
		"":                                      "the file is empty",
		"hello":                                 "line 1: not a level",
		"peerfray-level 2":                      "line 1: the level has format 2, from a newer",
		"peerfray-level 1\nname Hall":           "needs a name, a size and a spawn",
		start + "wal 1 2 3 4":                   `line 6: "wal" is none of`,
		start + "room Caf\xe9 1 2 3 4":          "line 6: the text is not UTF-8",
		start + "wall 1 2 3":                    "line 6: the line ends where a coordinate should be",
		start + "wall 1 2 3.5 4":                `line 6: "3.5" is not a coordinate`,
		start + "wall 9 2 3 4":                  "line 6: a box is left, top",
		start + "wall 0 0 99 99":                "line 5: 50 50 is in a wall",
		start + "spawn 9000 0":                  "from -4096 to 4096",
		start + "item flag 1 1":                 `line 6: there is no item "flag"`,
		start + "item lance 1 1 often":          `line 6: "often" is not expected`,
		start + "trigger 1 1 9 9":               "line 6: a trigger needs an effect",
		start + "trigger 1 1 9 9 open gate":     `line 6: there is no door "gate"`,
		start + "variable a 0\nvariable A 1":    `line 7: there is already a variable "a"`,
		start + strings.Repeat("goal 1 1\n", 5): "line 10: a level has at most 4 goals",
	} {
		if _, err := ParseLevel([]byte(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("wanted %q, and got %v", want, err)
		}
	}
}

func TestEverythingInTheShippedLevelsCanBeReached(t *testing.T) {
	for _, level := range Levels() {
		for i := range level.Doors {
			level.Doors[i].Locked = false
		}
		w := newWorld(Options{Levels: []Level{level}})
		var c pathfinder
		c.update(&w, 0)
		places := slices.Concat(level.Goals, level.Spawns)
		for _, item := range level.Items {
			places = append(places, item.At)
		}
		for _, place := range places {
			if !c.reaches(level.Centre.Vector(), place.Vector()) {
				t.Errorf("%s: nothing leads to %v", level.Name, place)
			}
		}
		if len(level.Rooms) < 2 || len(level.Doors) == 0 || len(level.Triggers) == 0 || len(level.Goals) != 4 {
			t.Errorf("%s lacks rooms, doors, triggers or goals", level.Name)
		}
	}
}

// FuzzLevel sets off every trigger of any level that is accepted.
func FuzzLevel(f *testing.F) {
	file, _ := levelFiles.ReadFile("levels/vaults.level")
	f.Add(file)
	f.Add([]byte("peerfray-level 1\nname a\nsize 0 0 9 9\nspawn 1 1\nitem mine 2 2 hidden x\ndoor d 1 1 2 2\ntrigger 1 1 2 2 open d release x"))
	f.Fuzz(func(t *testing.T, file []byte) {
		level, err := ParseLevel(file)
		if err != nil {
			return
		}
		w := newWorld(Options{Levels: []Level{level}, Rules: world.Rules{Mode: world.FlagChase}})
		for i := range level.Triggers {
			if w.Armed(i, 0) {
				w.trip(engine.Context{}, world.Trip{Trigger: uint8(i)})
			}
		}
		if err := conserved(&w); err != nil {
			t.Fatal(err)
		}
	})
}
