//go:build unix

package cli

import (
	"os"
	"syscall"
)

// harmlessSignals would end or stop a peer whose output has lost its reader, or that reads
// the terminal from the background. The match matters more than either.
var harmlessSignals = []os.Signal{syscall.SIGPIPE, syscall.SIGTTIN}
