package main

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"
)

// The contenders.
const (
	peerfray    = "peerfray"
	inChromium  = "peerfray, Chromium at one end"
	defaultPion = "default pion"
	enet        = "ENet"
)

const (
	linkingTime = time.Minute
	// warmUp passes on a path that has only its delay, and drainTime after the measured time.
	warmUp, drainTime = 3 * time.Second, 10 * time.Second
)

// trial is one contender on one path.
type trial struct {
	contender string
	workload
	conditions
	length time.Duration
}

// end is a process, and the events that it has reported.
type end struct {
	command *exec.Cmd
	reports *os.File // the writing side
	linked  chan struct{}
	mutex   sync.Mutex
	events  []event
}

func newEnd() (*end, error) {
	reader, writer, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	e := &end{reports: writer, linked: make(chan struct{})}
	go func() {
		defer reader.Close()
		for lines := bufio.NewScanner(reader); lines.Scan(); {
			if note, is := strings.CutPrefix(lines.Text(), noteMark); is {
				fmt.Fprintln(os.Stderr, note)
			} else {
				e.record(strings.Fields(lines.Text()))
			}
		}
	}()
	return e, nil
}

func (e *end) record(fields []string) {
	if len(fields) != 3 {
		return // cut off at the end of the trial
	}
	at, _ := strconv.ParseInt(fields[1], 10, 64)
	number, _ := strconv.ParseInt(fields[2], 10, 64)
	if fields[0][0] == linked {
		close(e.linked)
	}
	e.mutex.Lock()
	defer e.mutex.Unlock()
	e.events = append(e.events, event{fields[0][0], at, number})
}

func (e *end) reported() []event {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	return e.events
}

func (e *end) stop() {
	if e.command != nil && e.command.Process != nil {
		_ = syscall.Kill(-e.command.Process.Pid, syscall.SIGKILL) // it may have ended
		_ = e.command.Wait()
	}
	_ = e.reports.Close()
}

// cpu returns the time that the process's threads have run.
func (e *end) cpu() (total time.Duration) {
	threads, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/schedstat", e.command.Process.Pid))
	for _, thread := range threads {
		var ran time.Duration
		text, _ := os.ReadFile(thread)
		_, _ = fmt.Sscan(string(text), &ran) // a thread that has just ended
		total += ran
	}
	return total
}

// program returns the command line of one of a trial's ends. The folder holds what prepare made.
func (t trial) program(side, folder string) []string {
	description, _ := json.Marshal(t.workload) // numbers always encode
	switch self, _ := os.Executable(); {
	case t.contender == enet:
		return []string{filepath.Join(folder, "enet"), side, nearAddress, fmt.Sprint(firstPort), fmt.Sprint(t.links()), fmt.Sprint(t.Rate)}
	case t.contender == inChromium && side == "far":
		return chromium(folder, fmt.Sprintf("http://%s:%d/?workload=%s", nearAddress, firstPort, url.QueryEscape(string(description))))
	default:
		return []string{self, endArgument, t.contender, side, string(description)}
	}
}

// chromium returns the command line that opens a page, with a new profile in the folder.
func chromium(folder, address string) []string {
	return []string{
		"chromium", "--headless", "--no-sandbox", "--disable-gpu", "--disable-quic", "--no-first-run", "--no-proxy-server", "--disable-sync",
		"--disable-background-networking", "--disable-component-update", "--user-data-dir=" + filepath.Join(folder, fmt.Sprint(time.Now().UnixNano())),
		address,
	}
}

func (t trial) start(p *path, near, far *end, folder string) error {
	near.command, far.command = p.near.command(t.program("near", folder)...), p.far.command(t.program("far", folder)...)
	near.command.Stdout, near.command.Stderr, near.command.ExtraFiles = near.reports, os.Stderr, []*os.File{far.reports}
	near.command.Env = append(os.Environ(), siteVariable+"="+filepath.Join(folder, "site"))
	if t.contender != inChromium {
		far.command.Stdout, far.command.Stderr = far.reports, os.Stderr
	}
	if err := near.command.Start(); err != nil {
		return err
	}
	time.Sleep(time.Second) // for it to listen
	if err := far.command.Start(); err != nil {
		return err
	}
	for _, e := range []*end{near, far} {
		select {
		case <-e.linked:
		case <-time.After(linkingTime):
			return fmt.Errorf("%s did not link up", t.contender)
		}
	}
	return nil
}

func (t trial) run(folder string) (r result, err error) {
	p, err := newPath(conditions{rtt: t.rtt})
	if err != nil {
		return r, err
	}
	defer p.close()
	near, err := newEnd()
	far, alsoErr := newEnd()
	if err := errors.Join(err, alsoErr); err != nil {
		return r, err
	}
	defer near.stop()
	defer far.stop()
	if err := t.start(p, near, far, folder); err != nil {
		return r, err
	}
	time.Sleep(warmUp)
	p.conditions.Store(&t.conditions)
	from, up, down, cpu := time.Now(), p.near.sent.Load(), p.far.sent.Load(), near.cpu()
	time.Sleep(t.length)
	r = result{trial: t, upstream: p.near.sent.Load() - up, downstream: p.far.sent.Load() - down, cpu: near.cpu() - cpu}
	to := time.Now()
	for time.Sleep(time.Second); ; time.Sleep(time.Second) {
		if r.tally(from, to, near.reported(), far.reported()); r.undelivered == 0 || time.Since(to) > drainTime {
			return r, nil
		}
	}
}
