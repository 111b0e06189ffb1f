package replay

import (
	"bytes"
	"errors"
	"io"
	"time"

	"github.com/peerfray/peerfray/engine/internal/core"
	"github.com/peerfray/peerfray/engine/internal/stored"
	"github.com/peerfray/peerfray/host"
	"github.com/peerfray/peerfray/msgs/bits"
)

// Repeat writes a closed recording several times in a row, which is a cheap way to a very long one.
// Each lap begins as after a lost fork. The match must end with the values that it began with:
// the same players and entities.
func Repeat(out io.Writer, file []byte, laps int) error {
	format, blocks := stored.Newest(), Blocks(file)
	if !bytes.HasPrefix(file, firstLine(format)) || len(blocks) < 3 {
		return errors.New("it is not a replay in the newest format")
	}
	r := &Recorder{out: out, coder: coder{format: format}}
	r.write(appendBlock(firstLine(format), blocks[0]))
	for lap := range laps {
		in, shift := coder{format: format}, r.latest.reached
		for i, block := range blocks[1 : len(blocks)-1] {
			if block[0] == checkpointBlock {
				records := unpackShifted(&coder{format: format}, block, shift)
				r.latest.note(&records[0])
				r.writeCheckpoint(records[0])
				in = coder{format: format}
				continue
			}
			records := unpackShifted(&in, block, shift)
			if lap > 0 && i == 0 {
				records[0].Cause = host.Healed
			}
			for i := range records {
				r.latest.note(&records[i])
			}
			r.writeRecords(records)
		}
	}
	r.writeEnd()
	return r.err
}

func unpackShifted(c *coder, block []byte, shift time.Duration) (records []core.Record) {
	for reader := bits.NewReader(block[1:]); reader.Bool(); {
		record := c.unpack(reader)
		record.At += shift
		records = append(records, record)
	}
	return records
}
