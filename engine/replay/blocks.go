package replay

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"

	"github.com/peerfray/peerfray/msgs"
)

const (
	// A block starts with its length, the CRC of its content, and the CRC of those two. The last
	// tells a damaged length from a file that was cut short.
	blockPrefix = 12
	// maxBlock is more than a recorder can gather between two flushes.
	maxBlock = 8 * msgs.MaxSnapshot
	// readSize is how much is asked of a file at once: about ten seconds of a busy match.
	readSize = 64 << 10
)

var (
	errClosed   = errors.New("the replay has ended")
	errCut      = errors.New("the replay is cut short")
	errChecksum = errors.New("a checksum is wrong")
)

// prefixOf takes a block's content in any number of parts.
func prefixOf(content ...[]byte) []byte {
	var length, sum uint32
	for _, part := range content {
		length, sum = length+uint32(len(part)), crc32.Update(sum, crc32.IEEETable, part)
	}
	prefix := binary.BigEndian.AppendUint32(binary.BigEndian.AppendUint32(nil, length), sum)
	return binary.BigEndian.AppendUint32(prefix, crc32.ChecksumIEEE(prefix))
}

func appendBlock(file, content []byte) []byte {
	return append(append(file, prefixOf(content)...), content...)
}

// blocks reads a file's blocks in order.
type blocks struct {
	in *bufio.Reader
	// The block that was read last lies from start to end, in a file of size bytes.
	start, end, size int64
}

func blocksAt(file *io.SectionReader, offset int64) *blocks {
	rest := io.NewSectionReader(file, offset, file.Size()-offset)
	return &blocks{in: bufio.NewReaderSize(rest, readSize), start: offset, end: offset, size: file.Size()}
}

// next returns a block's content, which is the caller's to keep. It returns errCut where the file
// stops, and errClosed at the block that closes it.
func (b *blocks) next() ([]byte, error) {
	b.start = b.end
	prefix, err := b.take(blockPrefix)
	if err != nil {
		return nil, err
	}
	length := int64(binary.BigEndian.Uint32(prefix))
	switch {
	case crc32.ChecksumIEEE(prefix[:8]) != binary.BigEndian.Uint32(prefix[8:]):
		return nil, b.zerosFollow(prefix[blockPrefix-1:], errCut, errChecksum)
	case length > maxBlock:
		return nil, b.damaged(fmt.Errorf("it has %d bytes, and the limit is %d", length, maxBlock))
	}
	content, err := b.take(length)
	switch {
	case err != nil:
		return nil, err
	case crc32.ChecksumIEEE(content) != binary.BigEndian.Uint32(prefix[4:]):
		// Records always end in a zero byte, so it takes two to show that any were lost.
		return nil, b.zerosFollow(content[max(0, length-2):], errCut, errChecksum)
	case length == 0:
		return nil, b.zerosFollow(nil, errClosed, errors.New("the file goes on after its end"))
	}
	return content, nil
}

func (b *blocks) take(length int64) ([]byte, error) {
	if length > b.size-b.end {
		return nil, errCut
	}
	data := make([]byte, length)
	if _, err := io.ReadFull(b.in, data); err != nil {
		return nil, unreadable(b.end, err)
	}
	b.end += length
	return data, nil
}

// zerosFollow returns then if the bytes last read and all the rest are zeros, which is what a power
// cut leaves where the system had not yet written. Otherwise the block is damaged.
func (b *blocks) zerosFollow(last []byte, then, damage error) (err error) {
	for len(bytes.TrimLeft(last, "\x00")) == 0 {
		if b.end == b.size {
			return then
		}
		if last, err = b.take(min(readSize, b.size-b.end)); err != nil {
			return err
		}
	}
	return b.damaged(damage)
}

func (b *blocks) damaged(err error) error {
	return fmt.Errorf("the replay is damaged in the block at byte %d: %w", b.start, err)
}

func unreadable(offset int64, err error) error {
	return fmt.Errorf("cannot read the replay at byte %d: %w", offset, err)
}

// ended reports whether an error says only that there is no more to read.
func ended(err error) bool { return errors.Is(err, errClosed) || errors.Is(err, errCut) }
