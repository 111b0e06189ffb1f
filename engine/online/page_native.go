//go:build !js

package online

import "github.com/peerfray/peerfray/msgs"

// A native peer runs in no page.

func pageTracker() string               { return "" }
func pageInvite(text string) string     { return text }
func pageLink(msgs.Code, string) string { return "" }
