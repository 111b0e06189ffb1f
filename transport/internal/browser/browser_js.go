package browser

import (
	"errors"
	"syscall/js"
)

// Await waits for a promise. It must not be called from an event handler.
func Await(promise js.Value) (value js.Value, fulfilled bool) {
	settled := make(chan bool, 1)
	handler := func(outcome bool) js.Func {
		return js.FuncOf(func(_ js.Value, args []js.Value) any { value = args[0]; settled <- outcome; return nil })
	}
	resolve, reject := handler(true), handler(false)
	defer resolve.Release()
	defer reject.Release()
	promise.Call("then", resolve, reject)
	fulfilled = <-settled
	return value, fulfilled
}

// Catch is deferred, and turns an exception that JavaScript has thrown into an error.
func Catch(err *error) {
	switch thrown := recover().(type) {
	case nil:
	case js.Error:
		*err = thrown
	default:
		panic(thrown)
	}
}

// Rejection is the error for what a promise was rejected with.
func Rejection(reason js.Value) error { return errors.New(js.Global().Call("String", reason).String()) }

// Handlers are the event handlers that have been set on objects. The zero value has none.
type Handlers struct{ set []handler }

type handler struct {
	object   js.Value
	property string
	function js.Func
}

// Set sets a property such as onmessage. The function must not block.
func (h *Handlers) Set(object js.Value, property string, handle func(event js.Value)) {
	function := js.FuncOf(func(_ js.Value, args []js.Value) any { handle(args[0]); return nil })
	h.set = append(h.set, handler{object, property, function})
	object.Set(property, function)
}

// Release removes them all.
func (h *Handlers) Release() {
	for _, set := range h.set {
		set.object.Set(set.property, nil)
		set.function.Release()
	}
	h.set = nil
}
