// Package replay records any game's match, plays it back and verifies it.
//
// A replay holds what one peer saw: a snapshot, every confirmed entry, every stream value, and
// the messages that the game has marked as [engine.Message.Replayed]. Playback gives an
// [engine.Match], so a game draws a replay with the code that draws a match. A file is read as it
// plays, and a seek starts from the nearest checkpoint. docs/replays.md describes the file.
package replay

import (
	"bytes"
	"errors"
	"fmt"
	"strconv"

	"github.com/peerfray/peerfray/engine/internal/stored"
)

// A file is a line that names the format and its version, and then blocks. The first block is
// the header, and an empty one ends a recording that was closed. Package stored lays out each
// format's entries and snapshots.
const (
	formatName = "peerfray-replay "
	// maxFirstLine has room for any version.
	maxFirstLine = 64
)

// The kinds of block. From format 2 on, each block between the header and the end starts with
// its kind. In format 1 they all hold records.
const (
	recordsBlock = iota
	checkpointBlock
	indexBlock
)

func hasCheckpoints(format *stored.Format) bool { return format.Version > 1 }

func firstLine(format *stored.Format) []byte {
	return fmt.Appendf(nil, "%s%d\n", formatName, format.Version)
}

func cutFormat(file []byte) (format *stored.Format, rest []byte, err error) {
	line, rest, _ := bytes.Cut(file, []byte("\n"))
	number, ours := bytes.CutPrefix(line, []byte(formatName))
	version, err := strconv.Atoi(string(number))
	switch format = stored.Find(version); {
	case !ours || err != nil || version < 1:
		return nil, nil, errors.New("not a peerfray replay")
	case format == nil:
		return nil, nil, fmt.Errorf("the replay has format %d, from a newer peerfray; this one reads up to format %d", version, stored.Newest().Version)
	}
	return format, rest, nil
}
