package core

import "github.com/peerfray/peerfray/msgs"

// SendLatest queues an unreliable message that makes the earlier ones of its kind worthless. It
// rides in one frame only, so its sender must repeat whatever matters.
func (p *Peer) SendLatest(kind int, body []byte, to msgs.PlayerID) {
	if s := p.mesh.Session(to); s != nil && p.Playing() == nil {
		s.SendLatest(kind, msgs.Encode(&msgs.Flash{Message: uint16(kind), Body: body}))
	}
}
