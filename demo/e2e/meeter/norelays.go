//go:build js && norelays

package main

import "github.com/peerfray/peerfray/engine/online"

// meeting leaves package nostr out, so that its size can be told.
func meeting() *online.Meeting { return nil }
