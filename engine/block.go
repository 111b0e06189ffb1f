package engine

import "time"

// WillBlock tells the others that this program is about to be busy, as with loading a level, for
// at most so long and never more than two minutes. A browser has one thread, so its peer falls
// silent with the game. The player hands over the host role if it has it, the others play on, and
// the silence limit starts only when the time is up. The next [Match.Poll] ends it. If half of the
// players or more block at once, the others' actions wait for them.
func (m *Match) WillBlock(atMost time.Duration) {
	m.handle.Lock()
	defer m.unlock()
	m.handle.Peer.WillBlock(m.handle.Driver.Now(), atMost)
}
