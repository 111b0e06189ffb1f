//go:build !js

package nostr

import (
	"github.com/btcsuite/btcd/btcec/v2"
	"github.com/btcsuite/btcd/btcec/v2/schnorr"
)

// signer makes BIP-340 signatures with a new key.
type signer struct{ key *btcec.PrivateKey }

func newSigner() *signer {
	key, _ := btcec.NewPrivateKey() // crypto/rand never fails
	return &signer{key}
}

func (s *signer) publicKey() []byte { return schnorr.SerializePubKey(s.key.PubKey()) }

func (s *signer) sign(hash [32]byte) []byte {
	signature, _ := schnorr.Sign(s.key, hash[:]) // it fails only for a hash of another length, or the zero key
	return signature.Serialize()                 //nolint:misspell // btcec's name
}
