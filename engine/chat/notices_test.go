package chat

import (
	"testing"
	"time"

	"github.com/peerfray/peerfray/engine"
	"github.com/peerfray/peerfray/engine/enginetest"
)

func TestAdminRolePassingOnIsToldWithNoPromoter(t *testing.T) {
	told := map[string]string{"en": "Bob is now an admin.", "de": "Bob ist jetzt Admin."}
	for code, language := range languages() {
		r := &room{TB: t, game: engine.NewGame("talk", "1"), members: map[string]*member{}}
		r.chat = New(r.game, Options{})
		r.sim = enginetest.New(r.game, enginetest.Options{PassAdmin: true, Play: func(p *enginetest.Peer) enginetest.Player {
			session, err := r.chat.Open(p.Match, Settings{Language: language})
			r.ok(err)
			r.members[p.Name] = &member{Session: session, peer: p}
			return r.members[p.Name]
		}})
		r.add("Ada", "Bob", "Dee")
		r.play("Ada: /handover Dee") // the entry is then put down to Dee, who is no admin
		r.members["Ada"].peer.Kill()
		r.expect(r.pass(5 * time.Second))
		r.expect(r.pass(10*time.Second), append(system("Bob", told[code]), system("Dee", told[code])...)...)
	}
}
