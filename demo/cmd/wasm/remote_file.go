//go:build js

package main

import (
	"errors"
	"io"
	"slices"
	"syscall/js"
)

const (
	// partSize is enough for a seek to take one request.
	partSize = 256 << 10
	// keptParts serve playback and verification, which each read on from a place of their own.
	keptParts = 4
)

// remoteFile is an [io.ReaderAt] over a function of the page's. It blocks, so only a goroutine may
// read it, and never a callback.
type remoteFile struct {
	size  int64
	read  js.Value
	parts []part // the last used comes first
}

type part struct {
	offset int64
	data   []byte
}

func (f *remoteFile) ReadAt(into []byte, offset int64) (n int, err error) {
	for n < len(into) {
		at := offset + int64(n)
		if at >= f.size {
			return n, io.EOF
		}
		p, err := f.partWith(at)
		if err != nil {
			return n, err
		}
		n += copy(into[n:], p.data[at-p.offset:])
	}
	return n, nil
}

func (f *remoteFile) partWith(offset int64) (p part, err error) {
	if i := slices.IndexFunc(f.parts, func(p part) bool { return p.offset <= offset && offset < p.offset+int64(len(p.data)) }); i >= 0 {
		p = f.parts[i]
		f.parts = slices.Delete(f.parts, i, i+1)
	} else if p, err = f.fetch(offset); err != nil {
		return p, err
	}
	f.parts = slices.Insert(f.parts[:min(len(f.parts), keptParts-1)], 0, p)
	return p, nil
}

func (f *remoteFile) fetch(offset int64) (part, error) {
	p, done := part{offset, make([]byte, min(partSize, f.size-offset))}, make(chan error, 1)
	arrived := js.FuncOf(func(_ js.Value, args []js.Value) any {
		if js.CopyBytesToGo(p.data, args[0]) < len(p.data) {
			done <- io.ErrUnexpectedEOF
		}
		close(done)
		return nil
	})
	defer arrived.Release()
	failed := js.FuncOf(func(_ js.Value, args []js.Value) any {
		done <- errors.New(args[0].Get("message").String())
		return nil
	})
	defer failed.Release()
	f.read.Invoke(offset, len(p.data)).Call("then", arrived, failed)
	return p, <-done
}
