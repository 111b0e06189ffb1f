package rollback

import (
	"reflect"
	"slices"
)

// Effect is something that a step emitted.
type Effect struct {
	Value any
	// Frame emitted it. After a rollback that may be some frames ago.
	Frame int
	// Cancelled says that the effect, which was reported earlier, never happened: stop its sound.
	Cancelled bool
}

// effects lets each effect through once, however often its frame is run.
type effects struct {
	// drift is by how many frames a correction may move an effect that is still the same one.
	drift int
	known []knownEffect
	news  []Effect
}

type knownEffect struct {
	value any
	frame int
	told  bool
	// doubted says that its frame was rolled back, and no run since has emitted it.
	doubted bool
}

// doubt says that the frames from one on are to be run again.
func (e *effects) doubt(from int) {
	for i := range e.known {
		e.known[i].doubted = e.known[i].doubted || e.known[i].frame >= from
	}
}

func (e *effects) add(frame int, value any) {
	for i := range e.known {
		if k := &e.known[i]; k.doubted && max(k.frame-frame, frame-k.frame) <= e.drift && reflect.DeepEqual(k.value, value) {
			k.frame, k.doubted = frame, false
			return
		}
	}
	e.known = append(e.known, knownEffect{value: value, frame: frame})
}

// tell makes news of what has happened up to the frame that is shown, and of what no rollback can
// bring back any more.
func (e *effects) tell(shown, settled int) {
	e.news = e.news[:0]
	for i := range e.known {
		switch k := &e.known[i]; {
		case !k.doubted && !k.told && k.frame <= shown:
			k.told, e.news = true, append(e.news, Effect{Value: k.value, Frame: k.frame})
		case k.doubted && k.told && k.frame+e.drift <= settled:
			e.news = append(e.news, Effect{Value: k.value, Frame: k.frame, Cancelled: true})
		}
	}
	e.known = slices.DeleteFunc(e.known, func(k knownEffect) bool {
		return k.frame+e.drift <= settled && (k.told || k.doubted)
	})
}
