package main

import (
	"bytes"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"strings"
	"sync/atomic"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// conditions hold for UDP, each way. TCP carries only signalling and reports, and passes at once.
type conditions struct {
	rtt  time.Duration
	loss float64
	// outage, if set, has the losses come together: the path is down for this long on average.
	outage time.Duration
	// bitRate, if set, is that of a link with a queue of queueTime, which drops what does not fit.
	bitRate float64
}

const (
	queueTime = 300 * time.Millisecond
	// maxUnderWay is far more packets than any trial has on the path at once.
	maxUnderWay = 1 << 14
)

// path joins two new network namespaces by TUN devices, and carries their packets.
type path struct {
	near, far  pathEnd
	conditions atomic.Pointer[conditions]
}

type pathEnd struct {
	namespace string
	device    *os.File
	// sent counts UDP packets' whole IPv4 size, lost ones too.
	sent atomic.Int64
}

var pathsMade atomic.Int32

func newPath(c conditions) (*path, error) {
	p, number := &path{}, pathsMade.Add(1)
	p.conditions.Store(&c)
	if err := errors.Join(p.near.open(fmt.Sprint("near", number), nearAddress), p.far.open(fmt.Sprint("far", number), farAddress)); err != nil {
		return nil, err
	}
	go p.carry(&p.near, &p.far)
	go p.carry(&p.far, &p.near)
	return p, nil
}

func (e *pathEnd) open(name, address string) error {
	fd, err := unix.Open("/dev/net/tun", unix.O_RDWR|unix.O_NONBLOCK|unix.O_CLOEXEC, 0)
	if err != nil {
		return fmt.Errorf("/dev/net/tun: %w", err)
	}
	request, err := unix.NewIfreq(name)
	if err == nil {
		request.SetUint16(unix.IFF_TUN | unix.IFF_NO_PI)
		err = unix.IoctlIfreq(fd, unix.TUNSETIFF, request)
	}
	if e.namespace, e.device = name, os.NewFile(uintptr(fd), name); err != nil {
		return err
	}
	for _, command := range []string{
		"netns add @", "link set @ netns @", "-n @ link set lo up", "-n @ link set @ txqueuelen 10000 up",
		"-n @ addr add " + address + "/24 dev @", "-n @ route add default dev @",
	} {
		if output, err := exec.Command("ip", strings.Fields(strings.ReplaceAll(command, "@", name))...).CombinedOutput(); err != nil {
			return fmt.Errorf("ip %s: %w: %s", command, err, output)
		}
	}
	return nil
}

// command returns one that runs at this end, in a process group of its own.
func (e *pathEnd) command(args ...string) *exec.Cmd {
	command := exec.Command("ip", append([]string{"netns", "exec", e.namespace}, args...)...)
	command.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
	return command
}

func (p *path) close() {
	_ = p.near.device.Close()
	_ = p.far.device.Close()
}

type packet struct {
	data []byte
	due  time.Time
}

// carry runs one direction until the path is closed. A failed write is one more loss.
func (p *path) carry(from, to *pathEnd) {
	underWay := make(chan packet, maxUnderWay)
	defer close(underWay)
	go func() {
		for packet := range underWay {
			time.Sleep(time.Until(packet.due))
			_, _ = to.device.Write(packet.data)
		}
	}()
	var way direction
	buffer := make([]byte, 1<<16)
	for n, err := from.device.Read(buffer); err == nil; n, err = from.device.Read(buffer) {
		const protocolAt, destinationAt = 9, 16
		switch ipv4 := buffer[0]>>4 == 4; {
		case !ipv4 || buffer[destinationAt] != 10: // multicast
		case buffer[protocolAt] != unix.IPPROTO_UDP:
			_, _ = to.device.Write(buffer[:n])
		default:
			from.sent.Add(int64(n))
			if due, arrives := way.pass(p.conditions.Load(), n, time.Now()); arrives {
				underWay <- packet{bytes.Clone(buffer[:n]), due}
			}
		}
	}
}

// direction is the state of one way of a path.
type direction struct {
	freeAt       time.Time // when the link will have sent its queue
	downAt, upAt time.Time // of the outage under way, or the next
}

// pass returns when a packet arrives, if it does.
func (d *direction) pass(c *conditions, size int, now time.Time) (due time.Time, arrives bool) {
	lost := d.lost(c, now)
	if c.bitRate > 0 {
		if d.freeAt.Before(now) {
			d.freeAt = now
		} else if d.freeAt.Sub(now) > queueTime {
			return now, false
		}
		d.freeAt = d.freeAt.Add(time.Duration(float64(8*size) / c.bitRate * float64(time.Second)))
		now = d.freeAt
	}
	return now.Add(c.rtt / 2), !lost
}

// lost makes each outage half to one and a half times the average.
func (d *direction) lost(c *conditions, now time.Time) bool {
	if c.outage == 0 {
		return rand.Float64() < c.loss
	}
	if now.After(d.upAt) {
		d.downAt = now.Add(time.Duration(rand.ExpFloat64() * float64(c.outage) * (1 - c.loss) / c.loss))
		d.upAt = d.downAt.Add(c.outage/2 + rand.N(c.outage))
	}
	return now.After(d.downAt)
}
