package main

import (
	"math/rand/v2"

	"github.com/peerfray/peerfray/engine"
)

// world is a scenario's state. It starts empty and an action fills one of its slices, so that only
// the join that is being measured has to fetch it.
type world struct {
	Edits int
	Tiles []tile
	// Noise is bytes, since the encoding of any other type would give a compressor something to find.
	Noise []byte
}

// tile has every field below 128, so that it always takes tileSize bytes when encoded.
type tile struct {
	Height, Terrain, Owner, Look, Object, Facing, Wear, Flags uint8
}

const tileSize = 9

// size is the encoded size of the slices' elements.
func (w *world) size() int { return len(w.Tiles)*tileSize + len(w.Noise) }

type fill struct {
	Size  int
	Noise bool
}

type edit struct {
	Place uint32
	Value uint8
}

func fillWorld(w *world, _ engine.Context, f fill) {
	if f.Noise {
		w.Noise = noise(f.Size)
	} else {
		w.Tiles = landscape(f.Size / tileSize)
	}
}

func editWorld(w *world, _ engine.Context, e edit) {
	w.Edits++
	if count := uint32(len(w.Tiles)); count > 0 {
		w.Tiles[e.Place%count].Wear = e.Value % 128
	}
	if count := uint32(len(w.Noise)); count > 0 {
		w.Noise[e.Place%count] = e.Value
	}
}

// noise is the same on every peer, and so is landscape.
func noise(size int) []byte {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data) // it never fails
	return data
}

// landscape has rolling heights, runs of one terrain and owner, and an object on one tile in eight.
func landscape(count int) []tile {
	tiles, dice := make([]tile, count), rand.New(rand.NewPCG(1, 1))
	roll := func(sides uint64) uint8 { return uint8(dice.Uint64N(sides)) }
	var ground tile
	for i := range tiles {
		ground.Height, ground.Look = (ground.Height+roll(3)-1)%128, roll(4)
		if roll(16) == 0 {
			ground.Terrain = roll(12)
		}
		if roll(128) == 0 {
			ground.Owner = roll(8)
		}
		t := ground
		if roll(8) == 0 {
			t.Object, t.Facing, t.Wear, t.Flags = roll(128), roll(4), roll(128), roll(4)
		}
		tiles[i] = t
	}
	return tiles
}
