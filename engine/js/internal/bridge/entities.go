//go:build js

package bridge

import (
	"iter"
	"strings"
	"syscall/js"

	"github.com/peerfray/peerfray/engine"
)

func (m *Match) streamMethods() Methods {
	stream := func(a Args) *engine.Stream[value] { return m.game.streams[a[0].Int()] }
	rows := func(samples iter.Seq2[engine.Player, engine.Sample[value]]) any {
		return m.tables.of(func(yield func(engine.Entity[value]) bool) {
			samples(func(p engine.Player, s engine.Sample[value]) bool {
				return yield(engine.Entity[value]{Owner: p.ID, Sample: s})
			})
		})
	}
	return Methods{
		"stream.publish":  func(a Args) any { return stream(a).Publish(m.match, valueOf(a[1], a[2])) },
		"stream.others":   func(a Args) any { return rows(stream(a).Others(m.match)) },
		"stream.smoothed": func(a Args) any { return rows(stream(a).Smoothed(m.match)) },
		"stream.get": func(a Args) any {
			id, _ := playerID(a[1]) // nobody has the zero id
			sample, ok := stream(a).Get(m.match, id)
			return m.tables.one(engine.Entity[value]{Owner: id, Sample: sample}, ok)
		},
	}
}

func (m *Match) entityMethods() Methods {
	match := m.match
	kind := func(a Args) *engine.Entities[value] { return m.game.kinds[a[0].Int()] }
	id := func(a Args) engine.EntityID { return entityID(a[1].String()) }
	return Methods{
		"entity.all":      func(a Args) any { return m.tables.of(kind(a).All(match)) },
		"entity.smoothed": func(a Args) any { return m.tables.of(kind(a).Smoothed(match)) },
		"entity.get":      func(a Args) any { return m.tables.one(kind(a).Get(match, id(a))) },
		"entity.publish":  func(a Args) any { return kind(a).Publish(match, id(a), valueOf(a[2], a[3])) },
		"entity.update":   func(a Args) any { return m.update(kind(a), a[1], a[2].String()) },
		"entity.despawn":  func(a Args) any { return request(kind(a).Despawn(match, id(a))) },
		"entity.take":     func(a Args) any { return request(kind(a).Take(match, id(a))) },
		"entity.spawn": func(a Args) any {
			spawned, _, err := kind(a).Spawn(match, valueOf(a[1], a[2]))
			return Outcome(describeID(spawned), err)
		},
		"entity.launch": func(a Args) any {
			launched, err := kind(a).Launch(match, valueOf(a[1], a[2]), Duration(a[3]))
			return Outcome(describeID(launched), err)
		},
		"entity.give": func(a Args) any {
			to, err := playerID(a[2])
			if err != nil {
				return err
			}
			return request(kind(a).Give(match, id(a), to))
		},
	}
}

// update publishes many values at once. Each has a line with its id, a space and its rest.
func (m *Match) update(kind *engine.Entities[value], motions js.Value, lines string) error {
	count := strings.Count(lines, "\n") + 1
	numbers, values := make([]float64, count*motionFields), make(map[engine.EntityID]value, count)
	js.CopyBytesToGo(asBytes(numbers), motions)
	for line := range strings.SplitSeq(lines, "\n") {
		id, rest, _ := strings.Cut(line, " ")
		values[entityID(id)], numbers = value{[motionFields]float64(numbers), rest}, numbers[motionFields:]
	}
	return kind.Update(m.match, func(e *engine.Entity[value]) {
		if v, edited := values[e.ID]; edited {
			e.Value = v
		}
	})
}
