package msgs

import (
	"bytes"
	"fmt"
	"reflect"

	"github.com/vmihailenco/msgpack/v5"
)

// Encode returns the msgpack form of *pointer, which must have the shape's type.
// Maps are sorted, so the bytes are fit to be hashed.
func (s *Shape) Encode(pointer any) ([]byte, error) { return s.appendEncoded(nil, pointer) }

func (s *Shape) mustEncode(pointer any) []byte { return must(s.Encode(pointer)) }

func (s *Shape) appendEncoded(prefix []byte, pointer any) ([]byte, error) {
	buffer := bytes.NewBuffer(prefix)
	encoder := msgpack.GetEncoder()
	defer msgpack.PutEncoder(encoder)
	encoder.Reset(buffer)
	encoder.UseArrayEncodedStructs(true)
	encoder.UseCompactInts(true)
	if err := encoder.EncodeValue(reflect.ValueOf(pointer).Elem()); err != nil {
		return nil, fmt.Errorf("encoding %v: %w", s.typ, err)
	}
	if s.hasMap {
		sorter := walker{data: buffer.Bytes()[len(prefix):], sortMaps: true}
		if err := sorter.walk(s); err != nil {
			return nil, fmt.Errorf("encoding %v: %w", s.typ, err)
		}
	}
	return buffer.Bytes(), nil
}

// Decode returns a pointer to a new value of the shape's type, read from data.
func (s *Shape) Decode(data []byte) (_ any, err error) {
	defer s.recoverDecoding(&err)
	guard := walker{data: data}
	err = guard.walk(s)
	if err == nil && guard.at < len(data) {
		err = fmt.Errorf("%d bytes left over", len(data)-guard.at)
	}
	value := reflect.New(s.typ)
	if err == nil {
		decoder := msgpack.GetDecoder()
		defer msgpack.PutDecoder(decoder)
		decoder.Reset(bytes.NewReader(data))
		err = decoder.DecodeValue(value.Elem())
	}
	if err != nil {
		return nil, fmt.Errorf("decoding %v: %w", s.typ, err)
	}
	return value.Interface(), nil
}

// recoverDecoding makes an error of a panic in a type's own decoder, which is a game's code
// run on a stranger's bytes.
func (s *Shape) recoverDecoding(err *error) {
	if problem := recover(); problem != nil {
		*err = fmt.Errorf("decoding %v panicked: %v", s.typ, problem)
	}
}

// Clone returns a pointer to a deep copy of *pointer.
func (s *Shape) Clone(pointer any) (any, error) {
	data, err := s.Encode(pointer)
	if err != nil {
		return nil, err
	}
	return s.Decode(data)
}
