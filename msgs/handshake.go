package msgs

// Card is a peer's signed statement of who and where it is. A relay passes cards
// on, and cannot alter one to read the traffic that it forwards.
type Card struct {
	Contact   Contact
	BoxKey    [32]byte // X25519, for traffic through a relay
	Signature [64]byte // by Contact.Player, over the match code and the rest
}

// Hello opens every link, from both ends. Its fields never change, so that any
// two builds can at least tell each other why they do not fit.
type Hello struct {
	Protocol uint16
	Game     string
	Version  string
	Schema   Hash
	Card     Card
	Nonce    [16]byte
}

// Proof answers a [Hello] for a peer that holds the match key. Both signatures
// cover the match code, both nonces and both DTLS fingerprints.
type Proof struct {
	Signature      [64]byte
	Match          [32]byte
	MatchSignature [64]byte
}

// HereIAm asks to be let in. A newcomer sends it only after a valid [Proof], so
// that an impostor learns nothing about the password.
type HereIAm struct {
	Signature [64]byte
	Password  [32]byte // a MAC of the same transcript
}

// Init lets a newcomer in: it can now prove itself to any member, and greet others.
type Init struct {
	MatchSeed   [32]byte
	PasswordKey [32]byte
	Roster      []Contact
}

// YouQuit tells a peer that it is not wanted, and why.
type YouQuit struct {
	Reason Refusal
}
