package nostr

import "github.com/peerfray/peerfray/engine/online/nostr/internal/bip340"

// signer makes BIP-340 signatures with a new key. Package bip340 says why it is not btcec's.
type signer struct{ key *bip340.Key }

func newSigner() *signer                    { return &signer{bip340.NewKey()} }
func (s *signer) publicKey() []byte         { return s.key.Public() }
func (s *signer) sign(hash [32]byte) []byte { return s.key.Sign(hash) }
