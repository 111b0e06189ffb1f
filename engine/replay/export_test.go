package replay

import "github.com/peerfray/peerfray/engine/internal/stored"

func Blocks(file []byte) (blocks [][]byte) {
	for _, rest, _ := cutFormat(file); len(rest) > 0; {
		var block []byte
		block, rest, _ = cutBlock(rest)
		blocks = append(blocks, block)
	}
	return blocks
}

// Newest is the format that is recorded.
var Newest = stored.Newest().Version

func File(version int, blocks ...[]byte) []byte {
	file := firstLine(stored.Find(version))
	for _, block := range blocks {
		file = appendBlock(file, block)
	}
	return file
}
