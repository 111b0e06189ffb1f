package e2e

import (
	"cmp"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"
)

// The internet is one bridge in the test's namespace, where its servers run. It cannot have a
// range that is set aside for examples, because miniupnpd refuses to serve from one.
const (
	internet = "11.22.33."
	server   = internet + "254"
)

var lastNumber atomic.Int32

func newInternet(t *testing.T) {
	ip(t, "link add wan address 02:00:00:00:00:02 type bridge", "addr add "+server+"/24 dev wan", "link set wan up")
}

// freeAddress is on the server. Its port is below those that the system picks.
func freeAddress() string { return fmt.Sprintf("%s:%d", server, 3000+10*lastNumber.Add(1)) }

// A router's rules. Linux keeps a flow's port if it can, unless told to choose at random. Like a
// real router it must ignore strangers, or their first packet would take the port from its owner.
const (
	firewall = `add table inet home
		add chain inet home input { type filter hook input priority 0; }
		add chain inet home forward { type filter hook forward priority 0; }
		add chain inet home prerouting { type nat hook prerouting priority -100; }
		add chain inet home postrouting { type nat hook postrouting priority 100; }
		add rule inet home input iifname wan ct state new drop
	`
	ordinaryNAT  = "add rule inet home postrouting oifname wan masquerade\n"
	symmetricNAT = "add rule inet home postrouting oifname wan masquerade fully-random\n"
	noUDP        = ordinaryNAT + "add rule inet home forward meta l4proto udp drop\n"
)

// home is a machine behind a router of its own.
type home struct {
	machine
	router          machine
	public, private string
}

func newHome(t *testing.T, rules string) home {
	n := lastNumber.Add(1)
	h := home{machine{t, fmt.Sprint("pc", n)}, machine{t, fmt.Sprint("router", n)}, fmt.Sprint(internet, n), fmt.Sprintf("192.168.%d.2", n)}
	script := strings.NewReplacer("PC", h.name, "ROUTER", h.router.name, "PUBLIC", h.public, "PRIVATE", h.private, "GATEWAY", fmt.Sprintf("192.168.%d.1", n))
	ip(t, strings.Split(script.Replace(`netns add PC
		netns add ROUTER
		link add ROUTER type veth peer name wan netns ROUTER
		link set ROUTER master wan up
		-n ROUTER link add lan type veth peer name eth0 netns PC
		-n ROUTER addr add PUBLIC/24 dev wan
		-n ROUTER addr add GATEWAY/24 dev lan
		-n ROUTER link set wan up
		-n ROUTER link set lan up
		-n ROUTER route add default via `+server+`
		-n PC addr add PRIVATE/24 dev eth0
		-n PC link set eth0 up
		-n PC link set lo up
		-n PC route add default via GATEWAY`), "\n")...)
	h.router.do("sh", "-c", "echo 1 >/proc/sys/net/ipv4/ip_forward")
	h.router.do("nft", script.Replace(firewall+rules))
	h.router.awaitCarrier("wan")
	h.awaitCarrier("eth0")
	return h
}

func (m machine) expectDoctor(status int, flags []string, patterns ...string) {
	m.t.Helper()
	doctor := m.run(peerfray(m.t), append([]string{"doctor"}, flags...)...)
	if got := doctor.exitCode(); got != status {
		m.t.Errorf("the doctor's status is %d", got)
	}
	m.t.Log("\n" + doctor.text())
	for _, pattern := range patterns {
		if !regexp.MustCompile(`(?m)^` + pattern).MatchString(doctor.text()) {
			m.t.Errorf("the doctor did not say %s", pattern)
		}
	}
}

// viaTracker starts a tracker, and returns the flags that name it.
func viaTracker(t *testing.T, flags ...string) []string {
	_, url := startTrackerWith(t, append(flags, "--listen", freeAddress())...)
	return []string{"--tracker", url}
}

func withTURN(flags ...string) []string {
	return append(flags, "--turn-ip", server, "--ice-listen", freeAddress())
}

func meet(a, b home, flags ...string) (host, guest *process) {
	host = a.peer(append([]string{"host"}, flags...)...)
	return host, b.peer(append([]string{"join", host.ready().Code}, flags...)...)
}

func TestAcrossRouters(t *testing.T) {
	if !isolate(t, "nft", "turnserver") {
		return
	}
	newInternet(t)
	together(t, map[string]func(*testing.T){
		"ordinary NATs link directly, whatever servers are dead": testOrdinaryNATs,
		"symmetric NATs use our TURN past its credentials' end":  func(t *testing.T) { testExpiry(t, symmetricNAT, "warn +stun .*symmetric") },
		"a peer with no UDP uses TURN over TCP, likewise":        func(t *testing.T) { testExpiry(t, noUDP, "warn +stun .*UDP is blocked") },
		"symmetric NATs use coturn":                              testCoturn,
		"with no way through the fix is named":                   func(t *testing.T) { testNoRoute(t, "--turn-ip", false) },
		"with a dead TURN server too":                            func(t *testing.T) { testNoRoute(t, "even through TURN", true) },
	})
}

func testOrdinaryNATs(t *testing.T) {
	tracker, a, b := viaTracker(t), newHome(t, ordinaryNAT), newHome(t, ordinaryNAT)
	host, guest := meet(a, b, slices.Concat(tracker, deadServers(b))...)
	awaitRoute("direct", host, guest)
	a.expectDoctor(0, tracker, "ok +tracker", "ok +stun +seen as "+a.public, "skip +turn")
	a.expectDoctor(1, append(deadServers(b), "--tracker", "http://"+freeAddress()), "fail +tracker .*refused", "fail +stun", "fail +turn")
}

const ttl = 6 * time.Second

// PEERFRAY_RELAYED_FOR lengthens the wait. Relays are refreshed after five minutes and lapse after ten.
func outliveCredentials(t *testing.T, host, guest *process) {
	wait, err := time.ParseDuration(cmp.Or(os.Getenv("PEERFRAY_RELAYED_FOR"), ttl.String()))
	if err != nil {
		t.Fatal(err)
	}
	end := guest.ready().T + wait.Milliseconds()
	within(t, wait+patience, "the time has passed", func() bool { return time.Now().UnixMilli() > end })
	host.nextStats(func(e event) bool { return e.of(guest.id()).Route == "turn" })
	if len(host.all("left"))+len(host.all("host"))+len(guest.all("host")) > 0 {
		t.Error("the match was disturbed")
	}
}

// testExpiry has a guest come when every credential that the host first had is dead.
func testExpiry(t *testing.T, hostRules, diagnosis string) {
	tracker, a, b := viaTracker(t, withTURN("--turn-ttl", ttl.String())...), newHome(t, hostRules), newHome(t, symmetricNAT)
	host, guest := meet(a, b, tracker...)
	awaitRoute("turn", host, guest)
	a.expectDoctor(0, tracker, diagnosis, "ok +turn .*transport=tcp")
	outliveCredentials(t, host, guest)

	late := newHome(t, symmetricNAT).peer(append([]string{"join", host.ready().Code}, tracker...)...)
	awaitRoute("turn", host, late)
	awaitRoute("turn", late, guest)
}

func testCoturn(t *testing.T) {
	address, folder := freeAddress(), t.TempDir()
	run(t, "turnserver", "-n", "--no-cli", "--no-tls", "--no-dtls", "--log-file", "stdout", "--pidfile", filepath.Join(folder, "pid"),
		"--userdb", filepath.Join(folder, "users"), "--listening-ip", server, "--relay-ip", server, "--listening-port", address[len(server)+1:],
		"--use-auth-secret", "--static-auth-secret", "sesame", "--realm", "test")
	eventually(t, "coturn listens", func() bool {
		conn, err := net.Dial("tcp", address)
		return err == nil && conn.Close() == nil
	})
	offering := func(secret string) []string {
		return viaTracker(t, "--ice-listen", "off", "--turn", "turn:"+address, "--turn-secret", secret, "--turn-ttl", ttl.String())
	}
	a := newHome(t, symmetricNAT)
	host, guest := meet(a, newHome(t, symmetricNAT), offering("sesame")...)
	awaitRoute("turn", host, guest)
	a.expectDoctor(1, offering("barley"), "fail +turn .*\n.*--turn-secret")
	outliveCredentials(t, host, guest)
}

// These messages come only from the timer of 8.5 s. The exit shows that nothing waits for a dead server.
func testNoRoute(t *testing.T, fix string, deadTURN bool) {
	tracker, a, b := viaTracker(t), newHome(t, symmetricNAT), newHome(t, symmetricNAT)
	code := a.peer(append([]string{"host"}, tracker...)...).ready().Code
	if deadTURN {
		tracker = append(tracker, deadServers(a)...)
	}
	began := time.Now().UnixMilli()
	guest := b.peer(append([]string{"join", code}, tracker...)...)
	e := guest.await("error", nil)
	if t.Logf("after %d ms: %s", e.T-began, e.Message); e.Code != "no_route" || !strings.Contains(e.Message, fix) || guest.exitCode() != 1 {
		t.Errorf("got %+v", e)
	}
}

// deadServers are at a router, whose firewall drops all that comes unasked.
func deadServers(at home) []string {
	dead := at.public + ":3478"
	return []string{"--stun", "stun:" + dead, "--turn", "turn:u:p@" + dead, "--turn", "turn:u:p@" + dead + "?transport=tcp"}
}

func TestWithoutShowingOrWithoutATracker(t *testing.T) {
	if !isolate(t, "nft", "miniupnpd") {
		return
	}
	newInternet(t)
	together(t, map[string]func(*testing.T){
		"in a relay-only match no player calls another": testRelayOnly,
		"one forwarded port lets guests in and link":    testForwardedPort,
		"UPnP opens the port and closes it":             testUPnP,
		"UPnP passes a web proxy by":                    testUPnPWithAProxy,
		"UPnP passes a dead adapter by":                 testUPnPWithADeadAdapter,
		"UPnP reads ISO-8859-1":                         testUPnPInLatin1,
		"UPnP with no router says so": func(t *testing.T) {
			if e := newHome(t, ordinaryNAT).peer("host", "--upnp").await("error", nil); !strings.Contains(e.Message, "no router answered") {
				t.Errorf("got %+v", e)
			}
		},
	})
}

func testRelayOnly(t *testing.T) {
	const counted = ordinaryNAT + "add rule inet home forward iifname lan ip daddr != " + server + " counter\n"
	tracker, a, b := viaTracker(t, withTURN()...), newHome(t, counted), newHome(t, counted)
	host := a.peer(append([]string{"host", "--relay-only"}, tracker...)...)
	guest := b.peer("join", host.ready().Invite) // it has not asked for it, and could link directly
	awaitRoute("turn", host, guest)
	for h, p := range map[home]*process{a: host, b: guest} {
		if want := tracker[1] + "/" + host.ready().Code; p.ready().Invite != want {
			t.Errorf("the invite is %s", p.ready().Invite)
		}
		if rules := h.router.do("nft", "list chain inet home forward"); !strings.Contains(rules, "counter packets 0 ") {
			t.Errorf("a player sent to someone other than the server:\n%s", rules)
		}
	}
	guest.signal(syscall.SIGINT)
	eventually(t, "both have given their relays back", func() bool { return metric(t, tracker[1], "peerfray_turn_relays") == 0 })
}

func testForwardedPort(t *testing.T) {
	a := newHome(t, symmetricNAT+"add rule inet home prerouting iifname wan meta l4proto { tcp, udp } th dport 7470 dnat ip to PRIVATE\n")
	host := a.peer("host", "--public", a.public, "--bots", "1")
	invite := host.ready().Invite
	if !strings.HasPrefix(invite, "http://"+a.public+":7470/") {
		t.Fatalf("the invite is %s", invite)
	}
	host.await("stats", meshed(2)) // the bot, although this router forwards nothing from inside
	strict := newHome(t, symmetricNAT).peer("join", invite)
	b, c := newHome(t, ordinaryNAT).peer("join", invite), newHome(t, ordinaryNAT).peer("join", invite)
	for _, guest := range []*process{strict, b, c} {
		awaitRoute("direct", host, guest)
	}
	awaitRoute("direct", b, c) // by the STUN answers of the host's port
	awaitRoute("peer", strict, b)
	host.signal(syscall.SIGKILL)
	b.await("host", nil)
	awaitRoute("direct", c, b)
}
