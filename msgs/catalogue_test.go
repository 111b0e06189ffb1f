package msgs

import (
	"flag"
	"fmt"
	"os"
	"reflect"
	"strings"
	"testing"
)

var update = flag.Bool("update", false, "write testdata/vectors.txt again")

// number sets every part of v, each to a value of its own.
func number(v reflect.Value, count *uint64) {
	switch *count++; v.Kind() {
	case reflect.Bool:
		v.SetBool(true)
	case reflect.Int, reflect.Int64:
		v.SetInt(int64(*count) * 1000)
	case reflect.Uint8, reflect.Uint16, reflect.Uint32, reflect.Uint64:
		v.SetUint(*count)
	case reflect.String:
		v.SetString(fmt.Sprint("é", *count))
	case reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		number(v.Elem(), count)
	case reflect.Slice:
		v.Set(reflect.MakeSlice(v.Type(), 1, 1))
		fallthrough
	case reflect.Array:
		number(v.Index(0), count)
	case reflect.Struct:
		for i := range v.NumField() {
			number(v.Field(i), count)
		}
	}
}

func packetOf(v reflect.Value) []byte {
	if frame, ok := v.Interface().(*Frame); ok {
		return pack(frame)
	}
	return Encode(v.Interface())
}

// A change to a vector is a change to the protocol, and needs a new Protocol number.
func TestPacketsMatchTheGoldenVectors(t *testing.T) {
	var vectors strings.Builder
	for _, spec := range Catalogue {
		v := reflect.New(spec.Type)
		number(v.Elem(), new(uint64))
		fmt.Fprintf(&vectors, "%s %x\n", spec.Type.Name(), packetOf(v))
	}
	const file = "testdata/vectors.txt"
	if *update {
		_ = os.WriteFile(file, []byte(vectors.String()), 0o644)
	}
	if golden, err := os.ReadFile(file); string(golden) != vectors.String() {
		t.Errorf("the wire has changed (%v), to\n%s", err, &vectors)
	}
}

func TestDocumentListsTheCatalogue(t *testing.T) {
	document, err := os.ReadFile("../docs/protocol.md")
	if err != nil {
		t.Fatal(err)
	}
	for kind, spec := range Catalogue {
		least := len(packetOf(reflect.New(spec.Type)))
		row := fmt.Sprintf("| %d | %s | %v | %v | %v | %d |", kind, spec.Type.Name(), spec.Carriage, spec.Audience, spec.Sender, least)
		if !strings.Contains(string(document), row) {
			t.Error("missing:", row)
		}
	}
}
