package msgs

import (
	"errors"
	"fmt"
	"math"
	mathbits "math/bits"
	"reflect"
	"strconv"
	"strings"

	"github.com/peerfray/peerfray/msgs/bits"
)

// maxQuantisedSteps keeps a quantised number within 32 bits.
const maxQuantisedSteps = 1<<32 - 1

// quantiser packs a number as a count of steps above a minimum, as this tag asks:
//
//	`peerfray:"min=-2048,max=2048,step=0.125"`
type quantiser struct {
	min, max, step float64
	steps          uint64
}

var errTagForm = errors.New(`it should read like peerfray:"min=-2048,max=2048,step=0.125"`)

func parseQuantiser(tag string) (*quantiser, error) {
	q := &quantiser{}
	missing := map[string]*float64{"min": &q.min, "max": &q.max, "step": &q.step}
	for setting := range strings.SplitSeq(tag, ",") {
		name, text, _ := strings.Cut(setting, "=")
		name = strings.TrimSpace(name)
		number, err := strconv.ParseFloat(strings.TrimSpace(text), 64)
		if missing[name] == nil || err != nil {
			return nil, errTagForm
		}
		*missing[name] = number
		delete(missing, name)
	}
	steps := math.Round((q.max - q.min) / q.step)
	switch {
	case len(missing) > 0:
		return nil, errTagForm
	case !(q.step > 0 && steps >= 1):
		return nil, errors.New("the step should be above zero, and max at least a step above min")
	case steps > maxQuantisedSteps:
		return nil, fmt.Errorf("it has more than %d steps", uint64(maxQuantisedSteps))
	}
	q.steps = uint64(steps)
	return q, nil
}

func (q *quantiser) String() string {
	if q == nil {
		return ""
	}
	return fmt.Sprintf(" from %v to %v by %v", q.min, q.max, q.step)
}

func (q *quantiser) width() int { return mathbits.Len64(q.steps) }

// suits returns an error unless every step is a value of the type.
func (q *quantiser) suits(t reflect.Type) error {
	const exact = 1 << 53
	zero, whole := reflect.Zero(t), q.min == math.Trunc(q.min) && q.max == math.Trunc(q.max) && q.step == math.Trunc(q.step)
	switch {
	case zero.CanFloat() && !zero.OverflowFloat(q.min) && !zero.OverflowFloat(q.max):
	case !whole || max(-q.min, q.max) > exact,
		zero.CanFloat(),
		zero.CanInt() && (zero.OverflowInt(int64(q.min)) || zero.OverflowInt(int64(q.max))),
		zero.CanUint() && (q.min < 0 || zero.OverflowUint(uint64(q.max))):
		return fmt.Errorf("its numbers do not fit %v", t)
	}
	return nil
}

// pack clamps a number that is out of range.
func (q *quantiser) pack(w *bits.Writer, v reflect.Value) error {
	var number float64
	switch {
	case v.CanFloat():
		number = v.Float()
	case v.CanInt():
		number = float64(v.Int())
	default:
		number = float64(v.Uint())
	}
	if math.IsNaN(number) {
		return errors.New("a quantised number is NaN")
	}
	w.Uint(uint64(max(0, min(float64(q.steps), math.Round((number-q.min)/q.step)))), q.width())
	return nil
}

func (q *quantiser) unpack(r *bits.Reader, v reflect.Value) {
	steps := r.Uint(q.width())
	if steps > q.steps {
		r.Fail(errOutOfRange)
	}
	// The conversion keeps a processor from fusing the two operations, and so rounding otherwise.
	number := min(q.max, q.min+float64(float64(steps)*q.step))
	switch {
	case v.CanFloat() && math.Abs(number) < q.step*1e-6: // a body at rest must not creep
		v.SetFloat(0)
	case v.CanFloat():
		v.SetFloat(number)
	case v.CanInt():
		v.SetInt(int64(number))
	default:
		v.SetUint(uint64(number))
	}
}

// readTag applies a field's tag, if it has one, to the field's shape.
func (s *Shape) readTag(field reflect.StructField) error {
	tag, tagged := field.Tag.Lookup("peerfray")
	if !tagged {
		return nil
	}
	q, err := parseQuantiser(tag)
	if err == nil {
		err = s.quantise(q)
	}
	if err != nil {
		return fmt.Errorf("the tag %q: %w", tag, err)
	}
	return nil
}

// quantise covers every number of an array or a struct, except those with a tag of their own.
func (s *Shape) quantise(q *quantiser) error {
	switch {
	case s.quantiser != nil:
	case s.packer:
		return fmt.Errorf("%v packs itself", s.typ)
	case s.fixed():
		for _, part := range s.parts {
			if err := part.quantise(q); err != nil {
				return err
			}
		}
	case s.form != formScalar || s.typ.Kind() == reflect.Bool:
		return fmt.Errorf("%v is not a number, nor an array or a struct of numbers", s.typ)
	default:
		s.quantiser = q
		return q.suits(s.typ)
	}
	return nil
}
