//go:build !js

package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"github.com/peerfray/peerfray/engine"
	"github.com/peerfray/peerfray/engine/replay"
)

// flushEvery is the most of a replay that a crash loses.
const flushEvery = 200 * time.Millisecond

// recording is a replay on its way to a file. A nil one does nothing.
type recording struct {
	file      *os.File
	recorder  *replay.Recorder
	flushedAt time.Time
	failed    bool
}

// checkRecordable lets a replay replace an older one, and nothing else.
func checkRecordable(path string) error {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return nil // creating it will say what is wrong, if anything is
	}
	file, err := os.Open(path)
	if err != nil {
		return fmt.Errorf("--record: %w", err)
	}
	defer file.Close()
	if start, _ := io.ReadAll(io.LimitReader(file, 32)); len(start) > 0 && !strings.HasPrefix(string(start), "peerfray-replay ") {
		return fmt.Errorf("--record: %s is not a replay, and will not be replaced by one", path)
	}
	return nil
}

func startRecording(path string, match *engine.Match) (*recording, error) {
	if path == "" {
		return nil, nil
	}
	file, err := os.Create(path)
	if err != nil {
		return nil, fmt.Errorf("--record: %w", err)
	}
	recorder, err := replay.Record(match, file)
	if err != nil {
		return nil, fmt.Errorf("--record: %w", errors.Join(err, file.Close()))
	}
	return &recording{file: file, recorder: recorder}, nil
}

// flush reports a failure once. The match goes on without its recording.
func (r *recording) flush() error {
	if r == nil || time.Since(r.flushedAt) < flushEvery {
		return nil
	}
	r.flushedAt = time.Now()
	if err := r.recorder.Flush(); err != nil && !r.failed {
		r.failed = true
		return fmt.Errorf("the recording has stopped: %w", err)
	}
	return nil
}

func (r *recording) close() error {
	if r == nil {
		return nil
	}
	if err := errors.Join(r.recorder.Close(), r.file.Close()); err != nil {
		return fmt.Errorf("--record: %w", err)
	}
	return nil
}
