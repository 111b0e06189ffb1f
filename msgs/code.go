package msgs

import (
	"crypto/ed25519"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"strings"
	"unicode"
)

// Code names a match. It derives from the match's public key, so whoever knows
// the code can tell a member from an impostor without trusting a tracker.
type Code string

const (
	codeAlphabet = "23456789ABCDEFGHJKMNPQRSTVWXYZ" // no 0, 1, I, L, O or U: they get misread
	codeLength   = 8
)

// CodeOf returns the code of the match that has this public key.
func CodeOf(match ed25519.PublicKey) Code {
	sum := sha256.Sum256(match)
	n := binary.BigEndian.Uint64(sum[:])
	code := make([]byte, codeLength)
	for i := range code {
		code[i] = codeAlphabet[n%uint64(len(codeAlphabet))]
		n /= uint64(len(codeAlphabet))
	}
	return Code(code)
}

// ParseCode reads a code as people type it: in any case, with spaces or dashes.
func ParseCode(text string) (Code, error) {
	code := strings.Map(func(r rune) rune {
		if unicode.IsSpace(r) || unicode.In(r, unicode.Dash, unicode.Cf) { // Cf holds the invisible marks that chat programs add
			return -1
		}
		return unicode.ToUpper(r)
	}, text)
	if len(code) != codeLength || strings.Trim(code, codeAlphabet) != "" {
		return "", fmt.Errorf("%q is not a match code: a code is %d letters and digits, without 0, 1, I, L, O or U",
			CleanText(text, 2*MaxName), codeLength)
	}
	return Code(code), nil
}
