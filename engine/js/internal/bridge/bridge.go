//go:build js

// Package bridge is the Go half of the npm package: it makes an [engine.Game] of a definition in
// JavaScript, and gives JavaScript a match's methods. src/engine.ts has the types of the other half.
//
// A game's state never crosses. It is an immutable JavaScript value, to which Go holds a reference,
// and it becomes bytes only for a hash, a snapshot or a save. Payloads and messages cross as JSON.
package bridge

import (
	"encoding/hex"
	"errors"
	"syscall/js"
	"time"

	"github.com/peerfray/peerfray/engine"
	"github.com/peerfray/peerfray/msgs"
)

// Object is what [js.ValueOf] makes an object of.
type Object = map[string]any

// Args are the arguments of a call from JavaScript.
type Args = []js.Value

// Method is a function that JavaScript can call. It may return an error.
type Method func(Args) any

// Methods are an object's, by name.
type Methods map[string]Method

// Export returns a JavaScript function that takes a method's name and then its arguments. An error
// comes back as {failure}, since Go cannot throw. The method "release" frees the function, and with
// it whatever the methods refer to.
func (methods Methods) Export() js.Func {
	var exported js.Func
	exported = js.FuncOf(func(_ js.Value, args Args) any {
		name := args[0].String()
		if name == "release" {
			exported.Release()
			return nil
		}
		return Outcome(methods[name](args[1:]), nil)
	})
	return exported
}

// Serve hands the program's methods to the loader that started it, and never returns.
func Serve(methods Methods) {
	js.Global().Call("peerfrayStarted", methods.Export())
	select {}
}

// Outcome returns a value for JavaScript, or the error if there is one or the value is one.
func Outcome(value any, err error) any {
	if failure, ok := value.(error); ok {
		err = failure
	}
	if err != nil {
		return Object{"failure": describeError(err)}
	}
	return value
}

func describeError(err error) any {
	if err == nil {
		return js.Undefined()
	}
	code := "failed"
	if refusal, ok := errors.AsType[*engine.Refusal](err); ok {
		code = refusal.Code
	}
	return Object{"code": code, "message": err.Error()}
}

// refusalOf reads the {code, message} with which JavaScript refuses, or undefined.
func refusalOf(v js.Value) error {
	if v.IsUndefined() {
		return nil
	}
	return &engine.Refusal{Code: v.Get("code").String(), Message: v.Get("message").String()}
}

// maxMillis is some 30 years, which keeps a sum of times from overflowing.
const maxMillis = 1e12

// Duration reads milliseconds.
func Duration(v js.Value) time.Duration {
	return time.Duration(min(max(v.Float(), -maxMillis), maxMillis) * float64(time.Millisecond))
}

// Millis writes milliseconds.
func Millis(d time.Duration) float64 { return float64(d) / float64(time.Millisecond) }

// Slice reads an array.
func Slice[T any](array js.Value, read func(js.Value) T) []T {
	items := make([]T, array.Length())
	for i := range items {
		items[i] = read(array.Index(i))
	}
	return items
}

// Array writes an array.
func Array[T, V any](items []T, write func(T) V) []any {
	array := make([]any, len(items))
	for i, item := range items {
		array[i] = write(item)
	}
	return array
}

func bytesOf(array js.Value) []byte {
	data := make([]byte, array.Length())
	js.CopyBytesToGo(data, array)
	return data
}

var uint8Array = js.Global().Get("Uint8Array")

func byteArray(data []byte) js.Value {
	array := uint8Array.New(len(data))
	js.CopyBytesToJS(array, data)
	return array
}

// playerID takes the empty string for the zero id.
func playerID(v js.Value) (id engine.PlayerID, err error) {
	text := v.String()
	key, err := hex.DecodeString(text)
	if err != nil || len(key) != len(id) && text != "" {
		return id, msgs.ErrNoSuchPlayer.Because(msgs.CleanText(text, 2*len(id)) + " is not a player's id")
	}
	copy(id[:], key)
	return id, nil
}

// describePlayer makes no [Object], whose keys would be in another order on every peer.
func describePlayer(p engine.Player) js.Value {
	player := js.ValueOf(Object{"admin": p.Admin})
	player.Set("id", p.ID.String())
	player.Set("name", p.Name)
	player.Set("seat", p.Seat)
	return player
}
