package msgs

import "reflect"

// PackedField is one part of what [Shape.Pack] writes.
type PackedField struct {
	Coding Coding
	Width  int // in bits, for CodedFixed and CodedQuantised
}

// Coding says how a [PackedField] is written.
type Coding uint8

// The codings.
const (
	CodedFixed     Coding = iota // a number of a set width
	CodedQuantised               // the same, after rounding
	CodedVarint
	CodedBytes  // a length, and then as many bytes from the next boundary
	CodedPacker // whatever a bits.Packer writes
)

// PackedFields lists what [Shape.Pack] writes, in order. It stops after the first limit fields.
func (s *Shape) PackedFields(limit int) []PackedField { return s.appendFields(nil, limit) }

func (s *Shape) appendFields(fields []PackedField, limit int) []PackedField {
	field := PackedField{Coding: CodedVarint}
	switch kind := s.typ.Kind(); {
	case s.packer:
		field.Coding = CodedPacker
	case s.form == formStruct:
		for i := 0; i < len(s.parts) && len(fields) < limit; i++ {
			fields = s.parts[i].appendFields(fields, limit)
		}
		return fields
	case s.fixed():
		for i := 0; i < s.typ.Len() && len(fields) < limit; i++ {
			fields = s.parts[0].appendFields(fields, limit)
		}
		return fields
	case s.form != formScalar:
		field.Coding = CodedBytes
	case s.quantiser != nil:
		field = PackedField{CodedQuantised, s.quantiser.width()}
	case kind == reflect.Bool:
		field = PackedField{CodedFixed, 1}
	case kind == reflect.Float32, kind == reflect.Float64, kind == reflect.Uint8:
		field = PackedField{CodedFixed, s.typ.Bits()}
	}
	return append(fields, field)
}
