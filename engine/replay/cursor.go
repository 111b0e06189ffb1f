package replay

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/peerfray/peerfray/engine/internal/core"
	"github.com/peerfray/peerfray/msgs/bits"
)

// cursor reads a file's records in order, and holds one block at a time.
type cursor struct {
	blocks *blocks
	coder  coder
	reader bits.Reader
	// inBlock says that the reader holds another record.
	inBlock bool
	// reached is the latest time of any event so far. Events are all the records but values, which
	// bear their senders' times and so are not in order.
	reached time.Duration
	// newestValue is the latest time of any value so far.
	newestValue time.Duration
	// passes, if set, is shown each checkpoint and the index, which are otherwise skipped.
	passes func(kind byte, content []byte) error
}

// cursorAt returns a cursor at the block that a point names.
func (r *Replay) cursorAt(p point) *cursor {
	c := &cursor{blocks: blocksAt(r.file, p.offset), coder: coder{format: r.format}, reached: p.at}
	if k := p.kept; k != nil {
		c.coder, c.reached = k.coder, k.reached
		c.coder.players = slices.Clip(c.coder.players) // other cursors share them
	}
	return c
}

// next returns a record. At the end of the file it fails as [blocks.next] does.
func (c *cursor) next() (record core.Record, err error) {
	for !c.inBlock {
		if err := c.nextBlock(); err != nil {
			return record, err
		}
	}
	record = c.coder.unpack(&c.reader)
	if record.Value != nil {
		c.newestValue = max(c.newestValue, record.At)
	} else {
		c.reached = max(c.reached, record.At)
	}
	return record, c.seeWhatFollows()
}

func (c *cursor) seeWhatFollows() error {
	if c.inBlock = c.reader.Bool(); !c.inBlock {
		if err := c.reader.Finish(); err != nil {
			return c.blocks.damaged(err)
		}
	}
	return nil
}

func (c *cursor) nextBlock() error {
	content, err := c.blocks.next()
	if err != nil {
		return err
	}
	kind, records := byte(recordsBlock), content
	if hasCheckpoints(c.coder.format) {
		kind, records = content[0], content[1:]
	}
	switch kind {
	case recordsBlock:
		c.reader.Reset(records)
		return c.seeWhatFollows()
	case checkpointBlock:
		c.coder, c.reached = coder{format: c.coder.format}, max(c.reached, checkpointTime(content))
	case indexBlock:
	default:
		return c.blocks.damaged(fmt.Errorf("there is no such kind of block as %d", kind))
	}
	if c.passes == nil {
		return nil
	}
	return c.passes(kind, content)
}

// checkpoint reads the one that the cursor is at: a snapshot, and then values.
func (c *cursor) checkpoint() (records []core.Record, err error) {
	content, err := c.blocks.next()
	switch {
	case err != nil && !ended(err):
		return nil, err
	case err != nil || content[0] != checkpointBlock:
		return nil, c.blocks.damaged(errors.New("the index names it as a checkpoint"))
	}
	c.reader.Reset(content[1:])
	for err = c.seeWhatFollows(); err == nil && c.inBlock; {
		if len(records) > maxValues {
			return nil, c.blocks.damaged(errTooManyValues)
		}
		var record core.Record
		record, err = c.next()
		records = append(records, record)
	}
	if err == nil && (len(records) == 0 || records[0].Snapshot == nil) {
		err = c.blocks.damaged(errors.New("a checkpoint lacks its snapshot"))
	}
	c.coder = coder{format: c.coder.format}
	return records, err
}

// skipToEnd reads every record that is left, and reports whether the file is cut short.
func (c *cursor) skipToEnd() (cut bool, err error) {
	for err == nil {
		_, err = c.next()
	}
	if !ended(err) {
		return false, err
	}
	return errors.Is(err, errCut), nil
}
