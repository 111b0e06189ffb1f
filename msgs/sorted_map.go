package msgs

import (
	"cmp"
	"errors"
	"fmt"
	"iter"
	"maps"
	"reflect"
	"sync"

	"github.com/tidwall/btree"

	"github.com/peerfray/peerfray/msgs/internal/plan"
)

// SortedMap is a map that takes the same time to copy and to hash however large it is. The zero
// value is empty, assigning one copies it, and [reflect.DeepEqual] compares two by their hashes.
//
// Its keys are whole numbers or strings. Its values may hold no slice, pointer or Go map, since a
// write through one would go unseen; they may hold other sorted maps.
type SortedMap[K cmp.Ordered, V any] struct {
	digest plan.KeptDigest // the sum of its pairs'
	// hidden is nil if there are no pairs. Otherwise it is empty, and has the tree in its spare
	// capacity. A tree's shape depends on its history, which differs on a peer that joined late, so no
	// comparison may see it: == does not compile, and reflect.DeepEqual finds only the digest.
	hidden []btree.Map[K, boxed[V]]
}

// tree is never changed once a copy of the map may have it. A write makes a new tree, which shares
// all but a few of its nodes.
func (m SortedMap[K, V]) tree() *btree.Map[K, boxed[V]] { return &m.hidden[:1][0] }

// boxed hides a value's methods from the tree, which would call one that is named Copy.
type boxed[V any] struct{ value V }

// treeDegree keeps nodes small, since a write copies one at each level.
const treeDegree = 8

// Len returns the number of pairs.
func (m SortedMap[K, V]) Len() int {
	if m.hidden == nil {
		return 0
	}
	return m.tree().Len()
}

// Get returns a key's value, and whether it has one.
func (m SortedMap[K, V]) Get(key K) (value V, found bool) {
	if m.hidden == nil {
		return value, false
	}
	box, found := m.tree().Get(key)
	return box.value, found
}

// All yields the pairs that the map has now, in order of key. The loop may change the map.
func (m SortedMap[K, V]) All() iter.Seq2[K, V] {
	return func(yield func(K, V) bool) {
		if m.hidden != nil {
			m.tree().Scan(func(key K, box boxed[V]) bool { return yield(key, box.value) })
		}
	}
}

// String prints the map as a Go map is printed.
func (m SortedMap[K, V]) String() string { return fmt.Sprint(maps.Collect(m.All())) }

// Set gives a key a value.
func (m *SortedMap[K, V]) Set(key K, value V) {
	m.branch()
	digest := pairDigest[K, V]()
	if old, replaced := m.tree().Set(key, boxed[V]{value}); replaced {
		m.digest -= digest(key, old.value)
	}
	m.digest += digest(key, value)
}

// Delete removes a key, if it is there.
func (m *SortedMap[K, V]) Delete(key K) {
	old, found := m.Get(key)
	if !found {
		return
	}
	m.branch()
	m.tree().Delete(key)
	if m.digest -= pairDigest[K, V]()(key, old); m.tree().Len() == 0 {
		m.hidden = nil
	}
}

// branch gives the map a tree that no copy of it has.
func (m *SortedMap[K, V]) branch() {
	var own *btree.Map[K, boxed[V]]
	if m.hidden == nil {
		own = btree.NewMap[K, boxed[V]](treeDegree)
	} else {
		header := *m.tree() // Copy writes to its receiver, which another goroutine may be reading
		own = header.Copy()
	}
	m.hidden = []btree.Map[K, boxed[V]]{*own}[:0]
}

type pair[K, V any] struct {
	Key   K
	Value V
}

// pairDigest returns a function that hashes pairs. One that cannot be hashed counts as zero. It
// cannot be encoded either, and the error is reported then.
func pairDigest[K, V any]() func(K, V) plan.KeptDigest {
	shape, err := cachedShape[pair[K, V]]()
	p := new(pair[K, V])
	return func(key K, value V) plan.KeptDigest {
		if err != nil {
			return 0
		}
		*p = pair[K, V]{key, value}
		digest, _ := shape.Digest(p)
		return plan.KeptDigest(digest)
	}
}

var cachedShapes sync.Map // by reflect.Type

func cachedShape[T any]() (*Shape, error) {
	if known, ok := cachedShapes.Load(reflect.TypeFor[T]()); ok {
		return known.(*Shape), nil
	}
	shape, err := ShapeOf(reflect.TypeFor[T]())
	if err == nil {
		cachedShapes.Store(reflect.TypeFor[T](), shape)
	}
	return shape, err
}

// columns is a sorted map as it is sent and stored.
type columns[K, V any] struct {
	Keys   []K
	Values []V
}

// MarshalBinary returns the keys in order and then their values, as msgpack.
func (m SortedMap[K, V]) MarshalBinary() ([]byte, error) {
	shape, err := cachedShape[columns[K, V]]()
	if err != nil {
		return nil, err
	}
	c := columns[K, V]{make([]K, 0, m.Len()), make([]V, 0, m.Len())}
	for key, value := range m.All() {
		c.Keys, c.Values = append(c.Keys, key), append(c.Values, value)
	}
	return shape.Encode(&c)
}

// UnmarshalBinary replaces the map with what [SortedMap.MarshalBinary] wrote.
func (m *SortedMap[K, V]) UnmarshalBinary(data []byte) error {
	shape, err := cachedShape[columns[K, V]]()
	if err != nil {
		return err
	}
	decoded, err := shape.Decode(data)
	if err != nil {
		return err
	}
	c := decoded.(*columns[K, V])
	if len(c.Keys) != len(c.Values) {
		return fmt.Errorf("a sorted map has %d keys and %d values", len(c.Keys), len(c.Values))
	}
	var loaded SortedMap[K, V]
	digest := pairDigest[K, V]()
	for i, key := range c.Keys {
		if i == 0 {
			loaded.branch()
		} else if key <= c.Keys[i-1] {
			return errors.New("a sorted map's keys are out of order")
		}
		loaded.tree().Load(key, boxed[V]{c.Values[i]})
		loaded.digest += digest(key, c.Values[i])
	}
	*m = loaded
	return nil
}

// sortedMap is a [SortedMap] of any types. A struct that embeds one has the method too.
type sortedMap interface {
	types() (key, value reflect.Type)
}

func (SortedMap[K, V]) types() (key, value reflect.Type) {
	return reflect.TypeFor[K](), reflect.TypeFor[V]()
}

func isSortedMap(t reflect.Type) bool { return plan.KeepsDigest(t) && implements[sortedMap](t) }

// describeSortedMap puts the keys and values in the layout, so that a save tells when they change.
func (s *Shape) describeSortedMap(depth int) error {
	keyType, valueType := reflect.Zero(s.typ).Interface().(sortedMap).types()
	key, keyErr := shapeAt(keyType, depth+2) // as in its columns
	value, valueErr := shapeAt(valueType, depth+2)
	switch {
	case keyErr != nil || valueErr != nil:
		return errors.Join(keyErr, valueErr)
	case keyType.Kind() == reflect.Float32 || keyType.Kind() == reflect.Float64:
		return errors.New("a SortedMap's keys must be whole numbers or strings")
	case !plan.Of(valueType).Assignable():
		return errors.New("a SortedMap's values may hold no slice, pointer or Go map, since a write through one would go unseen; use arrays, strings or another SortedMap")
	}
	s.form, s.layout, s.hasFloat = formBytes, "sorted of "+key.layout+" to "+value.layout, value.hasFloat
	return nil
}
