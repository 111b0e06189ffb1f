package main

import (
	"crypto/tls"
	"fmt"
	"log/slog"
	"os"
	"sync"
	"time"
)

// maxPEM bounds a chain's or a key's file, which is read whole.
const maxPEM = 1 << 20

// certificate follows its files, so that renewing it needs no restart.
type certificate struct {
	chainFile, keyFile string
	log                *slog.Logger

	mutex    sync.Mutex
	current  *tls.Certificate
	modified [2]time.Time // of the files, when they were last tried
}

func (c *certificate) load() error {
	var modified [2]time.Time
	var size int64
	for i, name := range []string{c.chainFile, c.keyFile} {
		if info, err := os.Stat(name); err == nil {
			modified[i], size = info.ModTime(), max(size, info.Size())
		}
	}
	if c.current != nil && modified == c.modified {
		return nil
	}
	c.modified = modified
	if size > maxPEM {
		return fmt.Errorf("cannot read the TLS certificate: %s and %s may take at most %d MiB each", c.chainFile, c.keyFile, maxPEM>>20)
	}
	pair, err := tls.LoadX509KeyPair(c.chainFile, c.keyFile)
	if err != nil {
		return fmt.Errorf("cannot read the TLS certificate: %w", err)
	}
	c.current = &pair
	return nil
}

func (c *certificate) get(*tls.ClientHelloInfo) (*tls.Certificate, error) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if err := c.load(); err != nil {
		c.log.Warn("keeping the old certificate", "error", err)
	}
	return c.current, nil
}
