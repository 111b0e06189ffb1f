package main

import (
	"crypto/tls"
	"fmt"
	"log/slog"
	"os"
	"sync"
	"time"
)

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
	for i, name := range []string{c.chainFile, c.keyFile} {
		if info, err := os.Stat(name); err == nil {
			modified[i] = info.ModTime()
		}
	}
	if c.current != nil && modified == c.modified {
		return nil
	}
	c.modified = modified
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
