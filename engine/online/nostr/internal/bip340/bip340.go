// Package bip340 makes the Schnorr signatures that Nostr relays ask for, in a browser. Native
// programs use btcec, against which this is tested. That library's table of points cannot be left out,
// and would add over half a megabyte to a game's download.
//
// It does not run in constant time, so it must never hold a key that protects anything.
package bip340

import (
	"crypto/rand"
	"crypto/sha256"
	"math/big"
	"slices"
	"sync"
)

// The curve secp256k1 is y² = x³ + 7, modulo prime. It has order points.
var (
	prime     = number("fffffffffffffffffffffffffffffffffffffffffffffffffffffffefffffc2f")
	order     = number("fffffffffffffffffffffffffffffffebaaedce6af48a03bbfd25e8cd0364141")
	generator = point{
		number("79be667ef9dcbbac55a06295ce870b07029bfcdb2dce28d959f2815b16f81798"),
		number("483ada7726a3c4655da4fbfc0e1108a8fd17b448a68554199c47d08ffb10d4b8"),
	}
)

func number(hex string) *big.Int {
	n, _ := new(big.Int).SetString(hex, 16)
	return n
}

// Key is a secret number, and the x of that multiple of the generator, whose y is even.
type Key struct {
	secret *big.Int
	public []byte
}

// NewKey returns a random key.
func NewKey() *Key {
	secret := new(big.Int)
	for secret.Sign() == 0 {
		secret, _ = rand.Int(rand.Reader, order) // crypto/rand never fails
	}
	p := multiple(secret)
	if p.y.Bit(0) == 1 {
		secret.Sub(order, secret)
	}
	return &Key{secret, bytesOf(p.x)}
}

// Public returns the 32 bytes of the public key.
func (k *Key) Public() []byte { return k.public }

// Sign returns the 64 bytes of a signature. Its nonce is random, which BIP-340 allows.
func (k *Key) Sign(hash [32]byte) []byte {
	nonce, tag := NewKey(), sha256.Sum256([]byte("BIP0340/challenge"))
	challenge := sha256.Sum256(slices.Concat(tag[:], tag[:], nonce.public, k.public, hash[:]))
	s := new(big.Int).SetBytes(challenge[:])
	s.Mul(s, k.secret).Add(s, nonce.secret).Mod(s, order)
	return slices.Concat(nonce.public, bytesOf(s))
}

func bytesOf(n *big.Int) []byte { return n.FillBytes(make([]byte, 32)) }

// point is never the point at infinity: no sum below reaches the order.
type point struct{ x, y *big.Int }

// powers holds the generator times each power of two.
var powers = sync.OnceValue(func() (powers [256]point) {
	powers[0] = generator
	for i := 1; i < len(powers); i++ {
		powers[i] = powers[i-1].plus(powers[i-1])
	}
	return powers
})

// multiple takes a number from 1 to order - 1.
func multiple(n *big.Int) (sum point) {
	for i, power := range powers() {
		switch {
		case n.Bit(i) == 0:
		case sum.x == nil:
			sum = power
		default:
			sum = sum.plus(power)
		}
	}
	return sum
}

// plus reflects the third point of the line through p and q, which is the tangent if they are one.
func (p point) plus(q point) point {
	rise, run := new(big.Int).Sub(q.y, p.y), new(big.Int).Sub(q.x, p.x)
	if run.Sign() == 0 {
		rise.Mul(p.x, p.x).Mul(rise, big.NewInt(3))
		run.Lsh(p.y, 1)
	}
	slope := rise.Mul(rise, run.ModInverse(run, prime)).Mod(rise, prime)
	x, y := new(big.Int), new(big.Int)
	x.Mul(slope, slope).Sub(x, p.x).Sub(x, q.x).Mod(x, prime)
	y.Sub(p.x, x).Mul(y, slope).Sub(y, p.y).Mod(y, prime)
	return point{x, y}
}
