package e2e

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
)

// The internet's IPv6 network, and its server's address there.
const (
	internet6 = "2001:db8::"
	server6   = internet6 + "ffff"
)

// addServerAddress gives the server one more, which is not the one that it sends from by default.
func addServerAddress(t *testing.T) (v4, v6 string) {
	n := lastNumber.Add(1)
	v4, v6 = fmt.Sprint(internet, n), fmt.Sprint(internet6, "a:", n)
	ip(t, "addr add "+v4+"/24 dev wan", "addr add "+v6+"/64 dev wan nodad preferred_lft 0")
	return v4, v6
}

func newInternet6(t *testing.T) {
	newInternet(t)
	ip(t, "addr add "+server6+"/64 dev wan nodad")
}

// newIPv6Home has no IPv4. Its firewall lets in only answers, beside the rules given.
func newIPv6Home(t *testing.T, rules ...string) machine {
	m, n := newMachine(t), lastNumber.Add(1)
	ip(t, fmt.Sprintf("link add %s type veth peer name eth0 netns %s", m.name, m.name), "link set "+m.name+" master wan up")
	m.configure("link set eth0 up", addressing("eth0", fmt.Sprint(internet6, n)), "route add default via "+server6)
	m.filter(slices.Concat([]string{"meta l4proto ipv6-icmp accept"}, rules, []string{"ct state established accept", "drop"})...)
	m.awaitCarrier("eth0")
	return m
}

// onlyTheServer is a rule for an IPv6 home that no other player can reach.
const onlyTheServer = "ip6 saddr != { " + server6 + ", " + internet6 + "a:0/112 } drop"

func freePort() string { return fmt.Sprint(3000 + 10*lastNumber.Add(1)) }

func TestTURNServer(t *testing.T) {
	if !isolate(t, "nft") {
		return
	}
	newInternet6(t)
	chain, key := trustNewCertificate(t)
	together(t, map[string]func(*testing.T){
		"on a secondary address":                    testSecondaryAddress,
		"on another address than the tracker's":     testTURNBesideTheTracker,
		"STUN on an address that came later":        testLateAddress,
		"IPv6 homes link directly":                  testIPv6Homes,
		"with only IPv6":                            testIPv6TURN,
		"between an IPv4 home and an IPv6 home":     testBothFamilies,
		"for a network that passes only 443 by TLS": func(t *testing.T) { testTURNOverTLS(t, chain, key) },
	})
}

func testSecondaryAddress(t *testing.T) {
	second, _ := addServerAddress(t)
	tracker, a := viaTracker(t, "--turn-ip", second, "--ice-listen", ":"+freePort()), newHome(t, symmetricNAT+noTCPButTheTracker)
	a.expectDoctor(0, tracker, "(ok|warn) +stun +seen as "+a.public, "ok +turn .*udp relays, at "+second)
	host, guest := meet(a, newHome(t, symmetricNAT+noTCPButTheTracker), tracker...)
	awaitRoute("turn", host, guest)
}

// TURN over TCP would hide a fault in UDP.
const noTCPButTheTracker = "add rule inet home forward iifname lan ip daddr != " + server + " meta l4proto tcp drop\n"

func testTURNBesideTheTracker(t *testing.T) {
	second, _ := addServerAddress(t)
	host, guest := meet(newHome(t, symmetricNAT), newHome(t, symmetricNAT), viaTracker(t, "--turn-ip", second)...)
	awaitRoute("turn", host, guest)
}

func testLateAddress(t *testing.T) {
	port := freePort()
	startTrackerWith(t, "--listen", ":"+port)
	late, _ := addServerAddress(t)
	host, guest := meet(newHome(t, ordinaryNAT), newHome(t, ordinaryNAT), "--tracker", "http://"+late+":"+port)
	awaitRoute("direct", host, guest)
}

func testIPv6Homes(t *testing.T) {
	_, url := startTrackerWith(t, "--listen", "["+server6+"]:"+freePort())
	a := newIPv6Home(t)
	host := a.peer("host", "--tracker", url)
	awaitRoute("direct", host, newIPv6Home(t).peer("join", host.ready().Code, "--tracker", url))
	a.expectDoctor(0, []string{"--tracker", url}, `ok +stun +seen as \[`+internet6)
}

func testIPv6TURN(t *testing.T) {
	_, second := addServerAddress(t)
	_, url := startTrackerWith(t, "--listen", "["+server6+"]:"+freePort(), "--turn-ip", second, "--ice-listen", ":"+freePort())
	a := newIPv6Home(t, onlyTheServer)
	host := a.peer("host", "--tracker", url)
	awaitRoute("turn", host, newIPv6Home(t, onlyTheServer, "meta l4proto udp drop").peer("join", host.ready().Code, "--tracker", url))
	a.expectDoctor(0, []string{"--tracker", url}, `ok +turn .*udp relays, at \[`+second, `ok +turn .*tcp relays, at \[`+second)
}

func testBothFamilies(t *testing.T) {
	port := freePort()
	startTrackerWith(t, "--listen", ":"+port, "--turn-ip", server6, "--turn-ip", server, "--ice-listen", ":"+freePort())
	by4, by6 := []string{"--tracker", "http://" + server + ":" + port}, []string{"--tracker", "http://[" + server6 + "]:" + port}
	four, six := newHome(t, symmetricNAT), newIPv6Home(t)
	host := four.peer(append([]string{"host"}, by4...)...)
	awaitRoute("turn", host, six.peer(append([]string{"join", host.ready().Code}, by6...)...))
	four.expectDoctor(0, by4, "ok +turn +turn:"+server+".*udp relays")
	six.expectDoctor(0, by6, `ok +turn +turn:\[.*udp gave a relay at `+server)
}

// trustNewCertificate writes a certificate for the server, and has later programs trust only it.
func trustNewCertificate(t *testing.T) (chainFile, keyFile string) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	must(t, err)
	template := &x509.Certificate{NotAfter: time.Now().Add(time.Hour), IPAddresses: []net.IP{net.ParseIP(server)}, Subject: pkix.Name{CommonName: "tracker"}}
	chain, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	must(t, err)
	secret, err := x509.MarshalPKCS8PrivateKey(key)
	must(t, err)
	chainFile, keyFile = filepath.Join(t.TempDir(), "chain.pem"), filepath.Join(t.TempDir(), "key.pem")
	must(t, os.WriteFile(chainFile, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: chain}), 0o600))
	must(t, os.WriteFile(keyFile, pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: secret}), 0o600))
	t.Setenv("SSL_CERT_FILE", chainFile)
	return chainFile, keyFile
}

const only443 = ordinaryNAT + "add rule inet home forward iifname lan tcp dport 443 accept\nadd rule inet home forward iifname lan drop\n"

func testTURNOverTLS(t *testing.T, chain, key string) {
	_, url := startTrackerWith(t, withTURN("--listen", server+":443", "--tls-cert", chain, "--tls-key", key, "--turn-tls")...)
	a := newHome(t, only443)
	host, guest := meet(a, newHome(t, only443), "--tracker", url)
	awaitRoute("turn", host, guest)
	a.expectDoctor(0, []string{"--tracker", url}, "ok +turn +turns:"+server+":443")
	if listed := a.do(peerfray(t), "list", "--tracker", url); !strings.Contains(listed, host.ready().Code) {
		t.Errorf("https on the same port gave %s", listed)
	}
}
