package e2e

import (
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/peerfray/peerfray/transport/lan"
)

const isolatedVariable = "PEERFRAY_E2E_ISOLATED"

// isolate runs the test again in a network namespace that holds loopback and one dead-end LAN,
// and reports whether this is that run. Browsers and ICE use every interface that they find.
func isolate(t *testing.T, needs ...string) bool {
	t.Helper()
	if os.Getenv(isolatedVariable) != "" {
		furnishNamespace(t)
		return true
	}
	// A browser without a GPU fills both cores, and two would starve each other into forks.
	if !slices.Contains(needs, "chromium") {
		t.Parallel()
	}
	skipUnlessAll(t, "it is slow, and needs root and "+strings.Join(append(needs, "ip"), ", "))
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
	exported(t) // runs that go side by side must not each build these
	trackerProgram(t)
	again := exec.Command(os.Args[0], "-test.run", "^"+t.Name()+"$", "-test.v")
	again.SysProcAttr = namespace
	again.Env = append(os.Environ(), isolatedVariable+"=1", programsVariable+"="+programs, "GOPROXY=off", "NO_PROXY=*", "no_proxy=*")
	output, err := again.CombinedOutput()
	if err != nil || !strings.Contains(string(output), "--- PASS: "+t.Name()) {
		t.Fatalf("in its namespace: %v\n%s", err, output)
	}
	t.Logf("in its namespace:\n%s", output)
	return false
}

func furnishNamespace(t testing.TB) {
	ip(t, "link set lo up", "link add lan0 type veth peer name lan1", "addr add 10.77.0.1/24 dev lan0",
		// An IPv6 address would appear a moment later, and Chromium drops its requests at such a change.
		"link set lan0 addrgenmode none", "link set lan1 addrgenmode none",
		"link set lan0 up", "link set lan1 up", "route add default dev lan0")
	eventually(t, "the LAN is up", func() bool { return len(lan.Interfaces()) > 0 })
	if err := syscall.Mount("tmpfs", "/run", "tmpfs", 0, ""); err != nil {
		t.Fatal(err)
	}
}

func ip(t testing.TB, commands ...string) {
	t.Helper()
	for _, command := range commands {
		if output, err := exec.Command("ip", strings.Fields(command)...).CombinedOutput(); err != nil {
			t.Fatalf("ip %s: %v\n%s", command, err, output)
		}
	}
}

// machine is a named namespace inside the test's own.
type machine struct {
	t    *testing.T
	name string
}

func (m machine) run(program string, args ...string) *process {
	m.t.Helper()
	return run(m.t, "ip", slices.Concat([]string{"netns", "exec", m.name, program}, args)...)
}

// do runs a command to its end, and returns what it printed.
func (m machine) do(program string, args ...string) string {
	m.t.Helper()
	p := m.run(program, args...)
	if p.exitCode() != 0 {
		m.t.Fatalf("%s failed", program)
	}
	return p.text()
}

// peer runs peerfray host or join under the machine's name, with events.
func (m machine) peer(args ...string) *process {
	m.t.Helper()
	return m.run(peerfray(m.t), slices.Concat(args, []string{"--name", m.name, "--json"})...)
}

// awaitCarrier waits for the kernel, which may take a second to report that a link is running.
func (m machine) awaitCarrier(link string) {
	m.t.Helper()
	eventually(m.t, link+" is up", func() bool { return strings.Contains(m.do("ip", "link", "show", link), "state UP") })
}

// together runs subtests that mostly wait all at once, which t.Parallel does only on as many cores.
func together(t *testing.T, tests map[string]func(*testing.T)) {
	var running sync.WaitGroup
	for name, test := range tests {
		running.Go(func() { t.Run(name, test) })
	}
	running.Wait()
}
