package bip340

import (
	"bytes"
	"crypto/sha256"
	"math/big"
	"testing"

	"github.com/btcsuite/btcd/btcec/v2"
	"github.com/btcsuite/btcd/btcec/v2/schnorr"
)

func TestBtcecAcceptsTheSignatures(t *testing.T) {
	for i := range 50 {
		key, hash := NewKey(), sha256.Sum256([]byte{byte(i)})
		public, err := schnorr.ParsePubKey(key.Public())
		if err != nil {
			t.Fatal(err)
		}
		signature, err := schnorr.ParseSignature(key.Sign(hash))
		if err != nil || !signature.Verify(hash[:], public) {
			t.Fatalf("the secret %x signed wrongly: %v", key.secret, err)
		}
	}
}

func TestExtremeMultiplesAreBtcecs(t *testing.T) {
	one := big.NewInt(1)
	half := new(big.Int).Rsh(order, 1)
	for _, n := range []*big.Int{one, big.NewInt(2), big.NewInt(3), new(big.Int).Lsh(one, 255), half, new(big.Int).Add(half, one), new(big.Int).Sub(order, one)} {
		_, want := btcec.PrivKeyFromBytes(bytesOf(n))
		if got := multiple(n); !bytes.Equal(append(bytesOf(got.x), bytesOf(got.y)...), want.SerializeUncompressed()[1:]) {
			t.Errorf("%x times the generator is not %x", n, got.x)
		}
	}
}

func BenchmarkSign(b *testing.B) {
	key := NewKey()
	for b.Loop() {
		key.Sign([32]byte{})
	}
}
