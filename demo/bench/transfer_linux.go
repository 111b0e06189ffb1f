package main

import (
	"errors"
	"fmt"
	"io"
	"net"
	"net/netip"
	"os"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

const (
	transferPort = 7100
	// maxTransferTime is longer than any scenario, which ends its transfers itself.
	maxTransferTime = 3 * time.Minute
)

// transfer starts a TCP stream between two machines, as fast as it will go. It uses the congestion
// control that is named, or else the kernel's default, and returns the name.
func (s *stage) transfer(from, to int, control string) (string, error) {
	address := fmt.Sprint(machineAddress(to), ":", transferPort)
	var listener net.Listener
	var sender *os.File
	err := s.machines[to].inside(func() (err error) {
		listener, err = net.Listen("tcp", address)
		return err
	})
	if err != nil {
		return "", err
	}
	s.closers = append(s.closers, listener)
	go func() {
		if receiver, err := listener.Accept(); err == nil {
			_ = receiver.SetDeadline(time.Now().Add(maxTransferTime))
			_, _ = io.Copy(io.Discard, receiver) // the scenario is over
			_ = receiver.Close()
		}
	}()
	// The sender starts at once: in a full queue, the handshake is part of its struggle.
	err = s.machines[from].inside(func() (err error) {
		sender, control, err = dialWithoutWaiting(to, control)
		return err
	})
	if err != nil {
		return "", err
	}
	s.closers = append(s.closers, sender)
	go func() {
		block, err := make([]byte, 1<<16), sender.SetDeadline(time.Now().Add(maxTransferTime))
		for err == nil {
			_, err = sender.Write(block)
		}
	}()
	return control, nil
}

func dialWithoutWaiting(machine int, control string) (*os.File, string, error) {
	fd, err := unix.Socket(unix.AF_INET, unix.SOCK_STREAM|unix.SOCK_NONBLOCK|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return nil, "", err
	}
	if control != "" {
		err = unix.SetsockoptString(fd, unix.IPPROTO_TCP, unix.TCP_CONGESTION, control)
	}
	if err == nil {
		control, err = unix.GetsockoptString(fd, unix.IPPROTO_TCP, unix.TCP_CONGESTION)
	}
	if err == nil {
		err = unix.Connect(fd, &unix.SockaddrInet4{Port: transferPort, Addr: netip.MustParseAddr(machineAddress(machine)).As4()})
	}
	if err != nil && !errors.Is(err, unix.EINPROGRESS) {
		return nil, "", errors.Join(fmt.Errorf("starting a TCP transfer: %w", err), unix.Close(fd))
	}
	return os.NewFile(uintptr(fd), "transfer"), strings.TrimRight(control, "\x00"), nil
}
