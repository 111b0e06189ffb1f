package replay

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"sort"
	"time"

	"github.com/peerfray/peerfray/msgs/bits"
)

// point is a place from which a replay can be played.
type point struct {
	at     time.Duration // on the match's clock
	offset int64         // of a block
	// kept is set if the checkpoint is in memory. Otherwise the block is a checkpoint, or the
	// first of records.
	kept *kept
}

// index is where a replay starts, its checkpoints in order, and the time of its last event.
type index struct {
	points []point
	end    time.Duration
}

// before returns the last point at or before a time, or else the first.
func (x *index) before(at time.Duration) point {
	return x.points[max(0, sort.Search(len(x.points), func(i int) bool { return x.points[i].at > at })-1)]
}

// A closed file ends with the index and the empty block. The index ends with its own length, by
// which it is found, and then with a zero byte as records do.
const indexSuffix = 4 + 1

// pack returns the content of the index block.
func (x *index) pack() []byte {
	var w bits.Writer
	w.Uint(indexBlock, 8)
	w.Varint(uint64(len(x.points)))
	var last point
	for _, p := range x.points {
		packStep(&w, last.at, p.at)
		w.Varint(uint64(p.offset - last.offset))
		last = p
	}
	packStep(&w, last.at, x.end)
	return append(binary.BigEndian.AppendUint32(w.Data(), uint32(len(w.Data())+indexSuffix)), 0)
}

// readIndex returns the index of a closed file that starts at a point, or nil if it has none.
func readIndex(file *io.SectionReader, start point) (*index, error) {
	tail := make([]byte, indexSuffix+blockPrefix)
	tailAt := file.Size() - int64(len(tail))
	if n, err := file.ReadAt(tail, tailAt); n < len(tail) {
		return nil, unreadable(tailAt, err)
	}
	length := int64(binary.BigEndian.Uint32(tail))
	offset := file.Size() - 2*blockPrefix - length
	if !bytes.HasSuffix(tail, appendBlock(nil, nil)) || length <= indexSuffix || offset <= start.offset {
		return nil, nil
	}
	blocks := blocksAt(file, offset)
	content, err := blocks.next()
	if err != nil || int64(len(content)) != length || content[0] != indexBlock {
		return nil, nil // reading from the start will say what is wrong, and where
	}
	x, err := unpackIndex(content[1:length-indexSuffix], start, offset)
	if err != nil {
		return nil, blocks.damaged(err)
	}
	return x, nil
}

var errIndex = errors.New("the index does not agree with the records")

func unpackIndex(data []byte, start point, offset int64) (*index, error) {
	r, x := bits.NewReader(data), &index{}
	count := r.Varint()
	if count == 0 || count > uint64(offset/minSpacing+1) {
		return nil, errIndex
	}
	var last point
	for i := range count {
		at, step := unpackStep(r, last.at), r.Varint()
		if step == 0 || step >= uint64(offset-last.offset) || i > 0 && at < last.at {
			return nil, errIndex
		}
		last = point{at: at, offset: last.offset + int64(step)}
		x.points = append(x.points, last)
	}
	if x.end = unpackStep(r, last.at); x.points[0] != start || x.end < last.at {
		return nil, errIndex
	}
	return x, r.Finish()
}

// findCheckpoints makes up for a missing index. It checks every block's checksum, and decodes none.
func findCheckpoints(file *io.SectionReader, start point) ([]point, error) {
	points := []point{start}
	for blocks := blocksAt(file, start.offset); ; {
		content, err := blocks.next()
		last := points[len(points)-1]
		switch {
		case ended(err):
			return points, nil
		case err != nil:
			return nil, err
		case content[0] != checkpointBlock:
		case blocks.start-last.offset < minSpacing:
			return nil, blocks.damaged(errors.New("a checkpoint comes too soon after the last"))
		default:
			points = append(points, point{at: max(last.at, checkpointTime(content)), offset: blocks.start})
		}
	}
}
