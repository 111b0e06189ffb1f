package lane

import (
	"bytes"
	"compress/flate"
	"errors"
	"fmt"
	"io"
	"sync"
)

// chunkSize is how much of the bulk lane is compressed at once, just before it is sent. That takes
// a few milliseconds, where a whole state would hold the peer up.
const chunkSize = 64 << 10

// A compressor takes a megabyte, so all lanes share them.
var compressors = sync.Pool{New: func() any {
	w, _ := flate.NewWriter(nil, flate.BestSpeed) // the level is valid
	return w
}}

func compress(chunk []byte) []byte {
	var packed bytes.Buffer
	w := compressors.Get().(*flate.Writer)
	defer compressors.Put(w)
	w.Reset(&packed)
	_, _ = w.Write(chunk) // a buffer takes everything
	_ = w.Close()
	return packed.Bytes()
}

var decompressors = sync.Pool{New: func() any { return flate.NewReader(nil) }}

func decompress(packed []byte) ([]byte, error) {
	r := decompressors.Get().(io.Reader)
	defer decompressors.Put(r)
	_ = r.(flate.Resetter).Reset(bytes.NewReader(packed), nil) // it fails for no input
	chunk := bytes.NewBuffer(make([]byte, 0, min(chunkSize, 4*len(packed))+bytes.MinRead))
	_, err := chunk.ReadFrom(io.LimitReader(r, chunkSize+1))
	if err == nil && (chunk.Len() == 0 || chunk.Len() > chunkSize) {
		err = errors.New("it is empty or too long")
	}
	if err != nil {
		return nil, fmt.Errorf("a compressed chunk: %w", err)
	}
	return chunk.Bytes(), nil
}
