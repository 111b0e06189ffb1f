//go:build js

package bridge

import (
	"encoding/json"
	"errors"
	"syscall/js"
	"time"
)

// state is the game's one shared state.
type state struct {
	now *version
	// next is what an action's Query has worked out, for its Execute to put in place. A rule in
	// JavaScript does both jobs at once.
	next *version
}

// version is a frozen JavaScript value, and what has been worked out from it.
type version struct {
	value js.Value
	text  []byte // nil until it is needed

	asked, due bool
	deadline   time.Duration
}

// codec is the JavaScript that turns a state into UTF-8 and back.
var codec js.Value

// PeerfrayImmutable lets the engine copy a state by assignment.
func (*state) PeerfrayImmutable() {}

// MarshalBinary returns JSON in which each object's keys are in order.
func (s *state) MarshalBinary() ([]byte, error) {
	if s.now.text == nil {
		s.now.text = bytesOf(codec.Call("encode", s.now.value))
	}
	return s.now.text, nil
}

// UnmarshalBinary reads a snapshot or a save.
func (s *state) UnmarshalBinary(text []byte) error {
	value := codec.Call("decode", byteArray(text))
	if value.IsUndefined() {
		return errors.New("the state is not a JSON object")
	}
	*s = state{now: &version{value: value}}
	return nil
}

// after returns the version for what a rule returned, which is this one if the rule changed nothing.
func (v *version) after(value js.Value) *version {
	if value.Equal(v.value) {
		return v
	}
	return &version{value: value}
}

// payload is an action's or a message's value as JSON, or empty if it has none.
type payload string

// MarshalText returns the JSON.
func (p *payload) MarshalText() ([]byte, error) { return []byte(*p), nil }

// UnmarshalText has the engine drop what another peer sends if JavaScript could not parse it.
func (p *payload) UnmarshalText(text []byte) error {
	if len(text) > 0 && !json.Valid(text) {
		return errNotJSON
	}
	*p = payload(text)
	return nil
}

var errNotJSON = errors.New("the value is not JSON")
