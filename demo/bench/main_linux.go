package main

import (
	"bytes"
	"context"
	_ "embed"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"sync"
	"syscall"

	"github.com/peerfray/peerfray/engine/page"
)

// The program runs itself again: first in a namespace with no network, and from there as each end.
const (
	endArgument      = "end"
	actorArgument    = "actor"
	isolatedVariable = "PEERFRAY_BENCH_ISOLATED"
)

//go:embed enet/driver.c
var enetDriver []byte

func main() {
	log.SetFlags(0)
	only := flag.String("only", "", "run only the rounds and scenarios whose names match this `pattern`")
	chart := flag.String("chart", "", "draw the reliable messages' latencies under loss in this SVG `file`")
	var with settings
	flag.BoolVar(&with.stats, "stats", false, "in a scenario, print p0's Match.Stats and its uplink's rates to standard error each second")
	flag.StringVar(&with.tcp, "tcp", "", "the congestion `control` of a scenario's TCP transfer, such as cubic, instead of the kernel's default")
	flag.Parse()
	var err error
	switch {
	case flag.Arg(0) == endArgument:
		err = runEnd(flag.Arg(1), flag.Arg(2), flag.Arg(3))
	case flag.Arg(0) == actorArgument:
		err = runActor(flag.Arg(1))
	case os.Getenv(isolatedVariable) == "":
		err = runIsolated()
	default:
		err = runChosen(*only, *chart, with)
	}
	if err != nil {
		log.Fatal("bench: ", err)
	}
}

func runIsolated() error {
	again := exec.Command("/proc/self/exe", os.Args[1:]...)
	again.SysProcAttr = &syscall.SysProcAttr{Unshareflags: syscall.CLONE_NEWNET | syscall.CLONE_NEWNS, Pdeathsig: syscall.SIGKILL}
	again.Env, again.Stdout, again.Stderr = append(os.Environ(), isolatedVariable+"=1", "NO_PROXY=*", "no_proxy=*"), os.Stdout, os.Stderr
	if err := again.Start(); err != nil {
		return fmt.Errorf("making a network namespace needs root: %w", err)
	}
	return again.Wait()
}

func runChosen(only, chart string, with settings) error {
	pattern, err := regexp.Compile(only)
	if err != nil {
		return err
	}
	chosen := slices.DeleteFunc(rounds(), func(r round) bool { return !pattern.MatchString(r.name) })
	staged := slices.DeleteFunc(scenarios(), func(s scenario) bool { return !pattern.MatchString(s.name) })
	if len(chosen)+len(staged) == 0 {
		return fmt.Errorf("no round's or scenario's name matches %q", only)
	}
	folder, err := os.MkdirTemp("", "peerfray-bench-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(folder)
	needsPage := len(chosen) > 0 || slices.ContainsFunc(staged, func(s scenario) bool { return s.browser })
	if err := prepare(folder, len(chosen) > 0, needsPage); err != nil {
		return err
	}
	if len(chosen) > 0 {
		if err := runRounds(chosen, folder, chart); err != nil {
			return err
		}
	}
	with.folder = folder
	for _, s := range staged {
		line, err := s.run(with)
		if err != nil {
			return fmt.Errorf("%s: %w", s.name, err)
		}
		fmt.Printf("%s: %s\n", s.name, line)
	}
	return nil
}

func runRounds(chosen []round, folder, chart string) error {
	var all []result
	fmt.Println(tableHead)
	for _, round := range chosen {
		results, problems := make([]result, len(round.trials)), make([]error, len(round.trials))
		var running sync.WaitGroup
		for i, t := range round.trials {
			running.Go(func() { results[i], problems[i] = t.run(folder) })
		}
		running.Wait()
		if err := errors.Join(problems...); err != nil {
			return err
		}
		for _, r := range results {
			fmt.Println(r.row(round.name))
		}
		all = append(all, results...)
	}
	if chart == "" {
		return nil
	}
	return os.WriteFile(chart, drawChart(all), 0o644)
}

// prepare builds ENet's driver and the browser's end, if they are needed.
func prepare(folder string, needsENet, needsPage bool) error {
	// Named namespaces live in /run, and this one vanishes with the program.
	if err := syscall.Mount("tmpfs", "/run", "tmpfs", 0, ""); err != nil {
		return err
	}
	if needsENet {
		compile := exec.Command("cc", "-O2", "-Wall", "-o", filepath.Join(folder, "enet"), "-x", "c", "-", "-lenet")
		compile.Stdin = bytes.NewReader(enetDriver)
		if output, err := compile.CombinedOutput(); err != nil {
			return fmt.Errorf("ENet's driver needs a C compiler and libenet-dev: %w\n%s", err, output)
		}
	}
	if !needsPage {
		return nil
	}
	ctx := context.Background()
	return page.New(ctx, page.Options{}).Export(ctx, filepath.Join(folder, "site"), "")
}

const tableHead = `| Round | Contender | Messages | Never arrived | p50 ms | p99 ms | Worst ms | Updates seen | Longest gap ms | Bytes an update | Upstream kbit/s | Cores | Disturbed |
|---|---|--:|--:|--:|--:|--:|--:|--:|--:|--:|--:|--:|`

func (r *result) row(round string) string {
	return fmt.Sprintf("| %s | %s | %d | %d | %.0f | %.0f | %.0f | %.0f%% | %d | %.0f | %.0f | %.3f | %d |",
		round, r.contender, len(r.latencies)+r.undelivered, r.undelivered, r.latency(0.5), r.latency(0.99), r.latency(1),
		100*float64(r.updatesArrived)/float64(r.updatesSent), r.longestGap.Milliseconds(), r.bytesPerUpdate(), r.upstreamKilobits(), r.cores(), r.disturbances)
}
