package main

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"runtime"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"
)

// limit is one way of a home's link. The zero value has none.
type limit struct {
	kilobits int
	queue    time.Duration
	// delay and loss are added to the network's.
	delay time.Duration
	loss  float64
}

// home is the limits of a machine's link.
type home struct{ up, down limit }

// network joins machines, each a network namespace, with usualRTT between any two. Unlike a path,
// it treats TCP as it does UDP.
type network struct {
	machines []*machine
	devices  []*os.File
	underWay chan packet
	closed   chan struct{}
}

type machine struct {
	pathEnd
	up, down way
}

// way is one direction of a machine's link.
type way struct {
	offered, carried meter
	enter            func(data []byte)
}

// meter counts whole IPv4 packets' bytes: those of a TCP transfer, and all the rest.
type meter struct{ game, transfer atomic.Int64 }

func (m *meter) count(data []byte) {
	const protocolAt = 9
	ports, counter := data[4*(data[0]&15):], &m.game
	if data[protocolAt] == unix.IPPROTO_TCP && (binary.BigEndian.Uint16(ports) == transferPort || binary.BigEndian.Uint16(ports[2:]) == transferPort) {
		counter = &m.transfer
	}
	counter.Add(int64(len(data)))
}

func newNetwork(homes []home) (*network, error) {
	n := &network{underWay: make(chan packet, maxUnderWay), closed: make(chan struct{})}
	for number, h := range homes {
		m := &machine{}
		n.machines = append(n.machines, m)
		err := errors.Join(
			n.open(&m.pathEnd, machineAddress(number)),
			n.connect(&m.up, h.up, n.launch),
			n.connect(&m.down, h.down, func(data []byte) { _, _ = m.device.Write(data) }), // one more loss
		)
		if err != nil {
			n.close()
			return nil, err
		}
	}
	for _, m := range n.machines {
		go n.read(m.device, m.up.enter)
	}
	go n.deliver()
	return n, nil
}

func (n *network) open(e *pathEnd, address string) error {
	err := e.open(fmt.Sprint("home", pathsMade.Add(1)), address)
	n.devices = append(n.devices, e.device)
	return err
}

// connect gives a limited way a router: a namespace that sends each packet back through the
// kernel's token bucket. On the machine's own device, the queue would hold its sockets back, which
// a router's cannot.
func (n *network) connect(w *way, l limit, onward func([]byte)) error {
	leave := func(data []byte) {
		w.carried.count(data)
		onward(data)
	}
	if l.delay > 0 || l.loss > 0 {
		leave = impair(l, leave)
	}
	pass := leave
	w.enter = func(data []byte) {
		w.offered.count(data)
		pass(data)
	}
	if l.kilobits == 0 {
		return nil
	}
	router := &pathEnd{}
	if err := n.open(router, "10.98.0.1"); err != nil {
		return err
	}
	pass = func(data []byte) { _, _ = router.device.Write(data) } // one more loss
	go n.read(router.device, leave)
	// The bucket holds just over one whole packet.
	shape := router.command("tc", "qdisc", "add", "dev", router.namespace, "root", "tbf",
		"rate", fmt.Sprint(l.kilobits, "kbit"), "burst", "1600", "latency", fmt.Sprint(l.queue.Milliseconds(), "ms"))
	if output, err := shape.CombinedOutput(); err != nil {
		return fmt.Errorf("tc tbf: %w: %s", err, output)
	}
	return router.inside(func() error {
		set := func(name, value string) error { return os.WriteFile("/proc/sys/net/ipv4/"+name, []byte(value), 0) }
		return errors.Join(set("ip_forward", "1"), set("conf/all/send_redirects", "0"), set("conf/"+router.namespace+"/send_redirects", "0"))
	})
}

func impair(l limit, onward func([]byte)) func([]byte) {
	return func(data []byte) {
		if data := bytes.Clone(data); rand.Float64() >= l.loss {
			time.AfterFunc(l.delay, func() { onward(data) })
		}
	}
}

// destination returns the machine that a packet is for, or nil, as for multicast.
func (n *network) destination(data []byte) *machine {
	const addressAt, headerSize = 16, 20
	if len(data) < headerSize || data[0]>>4 != 4 || data[addressAt] != 10 {
		return nil
	}
	if number := int(data[addressAt+3]) - 1; number >= 0 && number < len(n.machines) {
		return n.machines[number]
	}
	return nil
}

func (n *network) read(device *os.File, onward func([]byte)) {
	buffer := make([]byte, 1<<16)
	for size, err := device.Read(buffer); err == nil; size, err = device.Read(buffer) {
		if data := buffer[:size]; n.destination(data) != nil {
			onward(data)
		}
	}
}

func (n *network) launch(data []byte) {
	select {
	case n.underWay <- packet{bytes.Clone(data), time.Now().Add(usualRTT / 2)}:
	case <-n.closed:
	}
}

func (n *network) deliver() {
	for {
		select {
		case p := <-n.underWay:
			time.Sleep(time.Until(p.due))
			n.destination(p.data).down.enter(p.data)
		case <-n.closed:
			return
		}
	}
}

func (n *network) close() {
	close(n.closed)
	for _, device := range n.devices {
		_ = device.Close()
	}
}

// inside calls a function in this end's namespace. Sockets that it opens stay there.
func (e *pathEnd) inside(do func() error) error {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	here, err := os.Open("/proc/thread-self/ns/net")
	if err != nil {
		return err
	}
	defer here.Close()
	there, err := os.Open("/run/netns/" + e.namespace)
	if err != nil {
		return err
	}
	defer there.Close()
	if err := unix.Setns(int(there.Fd()), unix.CLONE_NEWNET); err != nil {
		return err
	}
	return errors.Join(do(), unix.Setns(int(here.Fd()), unix.CLONE_NEWNET))
}
