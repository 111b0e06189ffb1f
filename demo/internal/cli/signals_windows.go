package cli

import (
	"os"
	"syscall"
)

var harmlessSignals = []os.Signal{syscall.SIGPIPE}
