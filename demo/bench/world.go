package main

import (
	"math/rand/v2"

	"github.com/peerfray/peerfray/engine"
)

// world is a scenario's state. It starts empty and an action fills it, so that only the join that
// is being measured has to fetch it.
type world struct {
	Edits int
	Tiles []byte
}

type fill struct {
	Size  int
	Noise bool
}

type edit struct {
	Place uint32
	Value byte
}

func fillWorld(w *world, _ engine.Context, f fill) { w.Tiles = f.content() }

func editWorld(w *world, _ engine.Context, e edit) {
	if w.Edits++; len(w.Tiles) > 0 {
		w.Tiles[e.Place%uint32(len(w.Tiles))] = e.Value
	}
}

// content is the same on every peer. Unless it is noise, it is a map of eight-byte tiles: rolling
// heights, runs of one terrain and owner, a random look, and an object on one tile in eight.
func (f fill) content() []byte {
	const tileSize = 8
	source, content := rand.NewChaCha8([32]byte{}), make([]byte, f.Size)
	if f.Noise {
		_, _ = source.Read(content) // it never fails
		return content
	}
	var height, terrain, owner byte
	for rest := content; len(rest) >= tileSize; rest = rest[tileSize:] {
		dice := source.Uint64()
		roll := func(sides uint64) byte {
			face := dice % sides
			dice /= sides
			return byte(face)
		}
		height += roll(3) - 1
		if roll(16) == 0 {
			terrain = roll(12)
		}
		if roll(128) == 0 {
			owner = roll(8)
		}
		rest[0], rest[1], rest[2], rest[3] = height, terrain, owner, roll(4)
		if roll(8) == 0 {
			rest[4], rest[5], rest[6] = roll(200), roll(4), roll(256)
		}
	}
	return content
}
