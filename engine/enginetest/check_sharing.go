package enginetest

import (
	"fmt"

	"github.com/peerfray/peerfray/engine/internal/rules"
)

// divergence says why peers' states differ, as far as that can be seen in them.
func (s *Sim) divergence() error {
	for _, p := range s.Peers() {
		if machine, ok := p.run.core.Replica().Ledger().Machine.(*rules.Machine); ok {
			if sharing := machine.Sharing(); sharing != nil {
				return fmt.Errorf("%w, or else %w", errNondeterministic, sharing)
			}
		}
	}
	return errNondeterministic
}
