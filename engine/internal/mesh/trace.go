package mesh

import (
	"fmt"
	"strings"
	"time"

	"github.com/peerfray/peerfray/msgs"
)

// maxTrace bounds a trace's text: some ten seconds of a full match.
const maxTrace = 2 << 20

// StartTrace has the mesh describe every packet, but not what any holds.
func (m *Mesh) StartTrace() { m.trace = &strings.Builder{} }

// StopTrace returns the description, a packet to a line.
func (m *Mesh) StopTrace() string {
	trace := m.trace
	if m.trace = nil; trace == nil {
		return ""
	}
	return trace.String()
}

func (m *Mesh) tracing() bool { return m.trace != nil && m.trace.Len() < maxTrace }

func (m *Mesh) traceLine(direction string, peer msgs.PlayerID, kind msgs.Kind, size int, detail any) {
	_, _ = fmt.Fprintf(m.trace, "%10.3f %-4s %.8s %-9v %5d B  %v\n", m.clock.Seconds(), direction, peer.String(), kind, size, detail)
}

// tracePacket takes a packet that has been decoded or encoded. The peer is zero in a handshake.
func (m *Mesh) tracePacket(direction string, peer msgs.PlayerID, packet []byte) {
	if m.tracing() {
		m.traceLine(direction, peer, msgs.Kind(packet[0]), len(packet), msgs.Catalogue[packet[0]].Carriage)
	}
}

func (m *Mesh) traceFrame(direction string, s *Session, f *msgs.Frame, size int) {
	if !m.tracing() {
		return
	}
	detail := fmt.Sprintf("BIKES #%d values=%d notes=%d repeats=%d copy=%d ack=%d", f.Sequence, len(f.Values)+int(f.Deltas), len(f.Notes), len(f.Repeats), len(f.Copy), f.Ack)
	if f.HasBeat {
		detail += fmt.Sprintf(" beat: %v, epoch %d, confirmed %d, rtt %v",
			f.Beat.Standing, f.Beat.Epoch.Counter, f.Beat.Confirmed, s.RTT().Round(100*time.Microsecond))
	}
	m.traceLine(direction, s.contact.Player, msgs.KindFrame, size, detail)
}
