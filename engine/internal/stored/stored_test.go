package stored

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/peerfray/peerfray/engine/internal/rules"
	"github.com/peerfray/peerfray/host"
	"github.com/peerfray/peerfray/msgs"
)

// walk visits a type and each of its parts, in the order of their encoding.
func walk(path string, t reflect.Type, visit func(path string, t reflect.Type)) {
	switch visit(path, t); t.Kind() {
	case reflect.Struct:
		for field := range t.Fields() {
			walk(path+"."+field.Name, field.Type, visit)
		}
	case reflect.Map:
		walk(path+"[key]", t.Key(), visit)
		fallthrough
	case reflect.Pointer, reflect.Slice, reflect.Array:
		walk(path+"[]", t.Elem(), visit)
	}
}

// parts describes everything in an entry, a snapshot and a book, as in "Entry.Index (uint64)".
func parts(entry, image, book reflect.Type) (lines []string) {
	add := func(path string, t reflect.Type) {
		kind := t.Kind().String()
		if t.Kind() == reflect.Array {
			kind += fmt.Sprint(" of ", t.Len())
		}
		lines = append(lines, path+" ("+kind+")")
	}
	walk("Entry", entry, add)
	walk("Image", image, add)
	walk("Book", book, add)
	return lines
}

func (f *Format) parts() []string { return parts(f.entry.typ, f.image.typ, f.book.typ) }

var liveParts = parts(reflect.TypeFor[msgs.Entry](), reflect.TypeFor[host.Image](), reflect.TypeFor[rules.Book]())

func without(all, some []string) []string {
	return slices.DeleteFunc(slices.Clone(all), func(part string) bool { return slices.Contains(some, part) })
}

const howToStore = `If the newest format has not been released, change its own types to match, and never those that it
shares with an older format. If it has, add a format to this package that reuses the types that are
the same, and give the older formats a value for each new field. Then write the samples, as
docs/replays.md says under "Changing the format".`

func TestNewestFormatStoresEveryLiveField(t *testing.T) {
	if missing := without(liveParts, Newest().parts()); len(missing) > 0 {
		t.Fatalf("replay format %d does not store:\n\t%s\n%s", Newest().Version, strings.Join(missing, "\n\t"), howToStore)
	}
	// An entry is recorded with its live hash, so the two must encode it alike.
	if live, stored := msgs.MustShape[msgs.Entry]().String(), Newest().entry.shape.String(); live != stored {
		t.Fatalf("a live entry is\n\t%s\nand replay format %d has\n\t%s\n%s", live, Newest().Version, stored, howToStore)
	}
	e := &msgs.Entry{Index: 2, Check: &msgs.Check{Succession: []uint8{1}}}
	if e.Hash = e.HashAfter(msgs.Hash{1}); !Newest().Follows(e, msgs.Hash{1}) || Newest().Follows(e, msgs.Hash{2}) {
		t.Error("the live chain hash is no longer the newest replay format's, so a new format must compute it the new way")
	}
}

func TestEveryStoredFieldHasALiveOne(t *testing.T) {
	for _, f := range formats {
		if lost := without(f.parts(), liveParts); len(lost) > 0 {
			t.Errorf("replay format %d stores these, and cannot be read unless the live types keep their names and kinds:\n\t%s", f.Version, strings.Join(lost, "\n\t"))
		}
	}
}

func TestFormatsUseNoLiveType(t *testing.T) {
	for i, f := range formats {
		if Find(i+1) != f || f.Version != i+1 {
			t.Errorf("format %d is in place %d", f.Version, i+1)
		}
		for _, l := range []layout{f.entry, f.image, f.book} {
			walk(l.typ.Name(), l.typ, func(path string, part reflect.Type) {
				if part.PkgPath() != "" && part.PkgPath() != reflect.TypeFor[Format]().PkgPath() {
					t.Errorf("%s is a %v, which could change", path, part)
				}
			})
		}
	}
}

func TestBadSnapshotIsRefused(t *testing.T) {
	game := rules.NewGame("empty", "1")
	for _, f := range formats {
		book, _ := f.book.encode(&rules.Book{})
		for want, sections := range map[string][][]byte{"holds no states": nil, "decoding stored.book": {{1}}, "a match takes 2 to": {book}} {
			snapshot, _ := f.image.encode(&host.Image{Sections: sections})
			if _, err := f.ReadImage(game, snapshot); err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("format %d: wanted %q, and got %v", f.Version, want, err)
			}
		}
	}
}
