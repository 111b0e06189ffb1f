package replay

import "fmt"

func Blocks(file []byte) (blocks [][]byte) {
	for rest, _ := cutFormat(file); len(rest) > 0; {
		var block []byte
		block, rest, _ = cutBlock(rest)
		blocks = append(blocks, block)
	}
	return blocks
}

func File(blocks ...[]byte) []byte {
	file := fmt.Appendf(nil, "%s%d\n", format, version)
	for _, block := range blocks {
		file = appendBlock(file, block)
	}
	return file
}
