package sim

import (
	"container/heap"
	"time"
)

// Now returns the virtual time since the network was made.
func (n *Network) Now() time.Duration { return n.now }

// At runs do at a virtual time, or next if that has passed. Things due at the
// same time run in the order in which they were scheduled.
func (n *Network) At(when time.Duration, do func()) {
	n.scheduled++
	heap.Push(&n.agenda, &task{max(when, n.now), n.scheduled, do})
}

// After runs do when delay has passed.
func (n *Network) After(delay time.Duration, do func()) { n.At(n.now+delay, do) }

// Step runs the next thing due by the deadline. If there is none, it moves the
// clock to the deadline and returns false.
func (n *Network) Step(deadline time.Duration) bool {
	if len(n.agenda) == 0 || n.agenda[0].when > deadline {
		n.now = max(n.now, deadline)
		return false
	}
	next := heap.Pop(&n.agenda).(*task)
	n.now = next.when
	next.do()
	return true
}

type task struct {
	when  time.Duration
	order uint64
	do    func()
}

type agenda []*task

func (a agenda) Len() int      { return len(a) }
func (a agenda) Swap(i, j int) { a[i], a[j] = a[j], a[i] }
func (a *agenda) Push(t any)   { *a = append(*a, t.(*task)) }

func (a agenda) Less(i, j int) bool {
	return a[i].when < a[j].when || a[i].when == a[j].when && a[i].order < a[j].order
}

func (a *agenda) Pop() any {
	end := len(*a) - 1
	last := (*a)[end]
	(*a)[end] = nil
	*a = (*a)[:end]
	return last
}
