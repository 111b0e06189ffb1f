package msgs

import (
	"fmt"

	"github.com/peerfray/peerfray/msgs/internal/plan"
)

// Encode returns the msgpack form of *pointer, which must have the shape's type.
// Maps are sorted, so the bytes are fit to be hashed.
func (s *Shape) Encode(pointer any) ([]byte, error) { return s.appendEncoded(nil, pointer) }

// EncodeLossy is [Shape.Encode] as replays of format 1 hash it. It writes plain nil for a pointer
// to nil, and for a value that marshals to nil.
func (s *Shape) EncodeLossy(pointer any) (_ []byte, err error) {
	defer s.recoverFrom("encoding", &err)
	return s.plan.AppendLossy(nil, pointer)
}

func (s *Shape) mustEncode(pointer any) []byte { return must(s.Encode(pointer)) }

func (s *Shape) appendEncoded(prefix []byte, pointer any) (_ []byte, err error) {
	defer s.recoverFrom("encoding", &err)
	data, err := s.plan.Append(prefix, pointer)
	if err != nil {
		return nil, fmt.Errorf("encoding %v: %w", s.typ, err)
	}
	return data, nil
}

// Decode returns a pointer to a new value of the shape's type, read from data.
func (s *Shape) Decode(data []byte) (_ any, err error) {
	defer s.recoverDecoding(&err)
	value, err := s.plan.Decode(data)
	if err != nil {
		return nil, fmt.Errorf("decoding %v: %w", s.typ, err)
	}
	return value, nil
}

// recoverDecoding makes an error of a panic in a type's own decoder, which is a game's code
// run on a stranger's bytes.
func (s *Shape) recoverDecoding(err *error) {
	if problem := recover(); problem != nil {
		*err = fmt.Errorf("decoding %v panicked: %v", s.typ, problem)
	}
}

// recoverFrom does the same for a type's own encoder.
func (s *Shape) recoverFrom(doing string, err *error) {
	if problem := recover(); problem != nil {
		*err = fmt.Errorf("%s %v panicked: %v", doing, s.typ, problem)
	}
}

// Clone returns a pointer to a deep copy of *pointer.
func (s *Shape) Clone(pointer any) (any, error) { return s.clone(pointer, nil) }

// Cloner returns a [Shape.Clone] that builds each copy in the memory of the one before, which must
// no longer be in use. That is far quicker for a value with large slices or arrays.
func (s *Shape) Cloner() func(pointer any) (any, error) {
	var workspace plan.Workspace
	return func(pointer any) (any, error) { return s.clone(pointer, &workspace) }
}

func (s *Shape) clone(pointer any, workspace *plan.Workspace) (_ any, err error) {
	defer s.recoverDecoding(&err) // a type that marshals itself is copied that way
	clone, err := s.plan.Clone(pointer, workspace)
	if err != nil {
		return nil, fmt.Errorf("copying %v: %w", s.typ, err)
	}
	return clone, nil
}

// Digest hashes *pointer without encoding it. Values that encode alike have the same digest, on
// every platform. It is not cryptographic: where somebody might look for a collision, use [HashOf].
func (s *Shape) Digest(pointer any) (_ uint64, err error) {
	defer s.recoverFrom("hashing", &err)
	digest, err := s.plan.Digest(pointer)
	if err != nil {
		return 0, fmt.Errorf("hashing %v: %w", s.typ, err)
	}
	return digest, nil
}
