package park

import (
	"time"

	"github.com/peerfray/peerfray/engine"
)

// parkBeforeSigns is a [Park] as versions 1 and 2 saved it. It must never change.
type parkBeforeSigns struct {
	Size                   int
	Surfaces, Edges, Owned []byte
	OwnedTiles             int
	Funds                  engine.SharedFunds
	Sandbox                bool
	PaidAt                 time.Duration
}

func (old parkBeforeSigns) upgrade(p *Park) error {
	*p = Park{
		Size: old.Size, Surfaces: old.Surfaces, Edges: old.Edges, Owned: old.Owned, OwnedTiles: old.OwnedTiles,
		Funds: old.Funds, Sandbox: old.Sandbox, PaidAt: old.PaidAt,
	}
	return nil
}
