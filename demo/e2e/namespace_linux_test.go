package e2e

import (
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"
)

const isolatedVariable = "PEERFRAY_E2E_ISOLATED"

// isolate runs the test again in a network namespace that holds loopback and one dead-end LAN,
// and reports whether this is that run. Browsers and ICE use every interface that they find.
func isolate(t *testing.T, needs ...string) bool {
	t.Helper()
	if os.Getenv(isolatedVariable) != "" {
		ip(t, "link set lo up", "link add lan0 type veth peer name lan1", "addr add 10.77.0.1/24 dev lan0",
			"link set lan0 up", "link set lan1 up", "route add default dev lan0")
		return true
	}
	for _, program := range append(needs, "ip") {
		if _, err := exec.LookPath(program); err != nil {
			skip(t, "it needs "+program+" on the PATH")
		}
	}
	// Mounts are unshared too, so that named namespaces vanish with the test.
	namespace := &syscall.SysProcAttr{Unshareflags: syscall.CLONE_NEWNET | syscall.CLONE_NEWNS}
	trial := exec.Command("ip", "link")
	if trial.SysProcAttr = namespace; trial.Run() != nil {
		skip(t, "it needs root, to make a network namespace")
	}
	again := exec.Command(os.Args[0], "-test.run", "^"+t.Name()+"$", "-test.v")
	again.SysProcAttr = namespace
	again.Env = append(os.Environ(), isolatedVariable+"=1", programsVariable+"="+programs, "GOPROXY=off", "NO_PROXY=*", "no_proxy=*")
	output, err := again.CombinedOutput()
	if err != nil || !strings.Contains(string(output), "--- PASS: "+t.Name()) {
		t.Fatalf("in its namespace: %v\n%s", err, output)
	}
	return false
}

func ip(t *testing.T, commands ...string) {
	t.Helper()
	for _, command := range commands {
		if output, err := exec.Command("ip", strings.Fields(command)...).CombinedOutput(); err != nil {
			t.Fatalf("ip %s: %v\n%s", command, err, output)
		}
	}
}
