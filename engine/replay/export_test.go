package replay

import (
	"bytes"
	"io"

	"github.com/peerfray/peerfray/engine/internal/stored"
)

// Blocks returns the content of each block, up to the empty one.
func Blocks(file []byte) (contents [][]byte) {
	_, rest, _ := cutFormat(file)
	blocks := blocksAt(io.NewSectionReader(bytes.NewReader(rest), 0, int64(len(rest))), 0)
	for content, err := blocks.next(); err == nil; content, err = blocks.next() {
		contents = append(contents, content)
	}
	return contents
}

const (
	MinSpacing      = minSpacing
	BlockPrefix     = blockPrefix
	CheckpointBlock = checkpointBlock
)

// Checkpoints is how many a replay knows of, in its file or in memory.
func (r *Replay) Checkpoints() int { return len(r.index.points) - 1 }

// Newest is the format that is recorded.
var Newest = stored.Newest().Version

func File(version int, blocks ...[]byte) []byte {
	file := firstLine(stored.Find(version))
	for _, block := range blocks {
		file = appendBlock(file, block)
	}
	return file
}
