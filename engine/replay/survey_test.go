package replay

import (
	"slices"
	"testing"
	"time"
)

func TestCheckpointsInMemoryThinOutEvenly(t *testing.T) {
	const weight = maxKept / 10_000
	r := &Replay{index: index{points: []point{{}}}}
	for offset := int64(minSpacing); offset < 100_000*minSpacing; {
		offset = r.add(point{at: time.Duration(offset), offset: offset, kept: &kept{weight: weight}})
	}
	var gaps []int64
	for i, p := range r.index.points[1:] {
		gaps = append(gaps, p.offset-r.index.points[i].offset)
	}
	if held := len(gaps) * weight; held > maxKept || held < maxKept/2 || slices.Max(gaps) > 32*minSpacing {
		t.Errorf("%d checkpoints are up to %d bytes apart", len(gaps), slices.Max(gaps))
	}
}
