package main

import (
	"context"
	"crypto/ecdsa"
	"crypto/ed25519"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"io"
	"log/slog"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/peerfray/peerfray/msgs"
	"github.com/peerfray/peerfray/transport/signal"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// running is the command, run in this process on loopback.
type running struct {
	*testing.T
	url  string
	stop context.CancelFunc
	done chan struct{}

	mutex sync.Mutex
	log   strings.Builder
}

func (r *running) Write(line []byte) (int, error) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	return r.log.Write(line)
}

func (r *running) awaitLog(pattern string) string {
	r.Helper()
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(5 * time.Millisecond) {
		r.mutex.Lock()
		found := regexp.MustCompile(pattern).FindStringSubmatch(r.log.String())
		r.mutex.Unlock()
		if found != nil {
			return found[len(found)-1]
		}
	}
	r.Fatalf("the log never matched %s", pattern)
	return ""
}

func parse(flags ...string) (*command, error) {
	c := &command{}
	_, err := newParser(c).Parse(append([]string{"--listen", "127.0.0.1:0"}, flags...))
	return c, err
}

func start(t *testing.T, flags ...string) *running {
	c, err := parse(flags...)
	must(t, err)
	ctx, stop := context.WithCancel(context.Background())
	r := &running{T: t, stop: stop, done: make(chan struct{})}
	go func() {
		defer close(r.done)
		if err := c.run(ctx, slog.New(slog.NewTextHandler(r, nil))); err != nil {
			t.Error(err)
		}
	}()
	t.Cleanup(func() { stop(); <-r.done })
	r.url = r.awaitLog(`url=(\S+)`)
	return r
}

func get(t *testing.T, client *http.Client, url string) (status int, body string) {
	t.Helper()
	response, err := client.Get(url)
	must(t, err)
	defer response.Body.Close()
	text, _ := io.ReadAll(response.Body)
	return response.StatusCode, string(text)
}

func TestWrongFlagsNameTheirFault(t *testing.T) {
	huge := filepath.Join(t.TempDir(), "film")
	must(t, errors.Join(os.WriteFile(huge, nil, 0o600), os.Truncate(huge, 2*maxPEM)))
	for flags, want := range map[string]string{
		"--tls-cert a --tls-key " + huge: "at most 1 MiB",

		"--tls-cert a": "go together", "--turn turn:localhost": "needs --turn-secret", "--turn-ip ::": "at which players reach",
		"--turn-ip 127.0.0.1,127.0.0.2": "at most", "--turn-ip 127.0.0.1 --turn-tls": "needs --tls-cert", "--turn-tls --tls-cert a --tls-key b": "needs --turn-ip",
		"--turn-ip 127.0.0.1 --turn-tls --tls-cert a --tls-key b --url http://localhost": "must be https",
		"--turn-ip 127.0.0.1,::1" + strings.Repeat(" --stun stun:localhost", 5):          "take 4 servers",

		"--turn turn:u:p@localhost --turn-secret s": "no credentials of its own", "--turn-ports 9-1": "not a range of ports",
		"--turn-ttl 1s": "at least 4s", "--proxy nginx": "not an address or a network", "--origin [": "syntax error",
		"--max-matches 0": "--max-matches must be", "--url ftp://x": "--url", "--ice-host a:1": "no port",
		"--turn-ip 127.0.0.1 --ice-listen off": "contradict", "--web /": "no index.html", "--tls-cert a --tls-key b": "TLS certificate",
	} {
		c, err := parse(strings.Fields(flags)...)
		if err == nil {
			ended, cancel := context.WithCancel(context.Background())
			cancel()
			err = c.run(ended, slog.New(slog.DiscardHandler))
		}
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gave %v", flags, err)
		}
	}
}

func TestFlagsAreEnvironmentVariablesToo(t *testing.T) {
	t.Setenv("PEERFRAY_TRACKER_TURN_IP", "198.51.100.1")
	t.Setenv("PEERFRAY_TRACKER_URL", "https://a.example/,b.example")
	t.Setenv("PEERFRAY_TRACKER_MAX_MATCHES", "7")
	c, err := parse("--max-matches", "8")
	if err != nil || c.ICE.TURNIP[0].String() != "198.51.100.1" || strings.Join(c.URL, " ") != "https://a.example http://b.example" || c.MaxMatches != 8 {
		t.Errorf("got %+v, %v", c, err)
	}
}

func TestAnEmptyTURNAddressLeavesTURNOff(t *testing.T) {
	t.Setenv("PEERFRAY_TRACKER_TURN_IP", "")
	if c, err := parse(); err != nil || c.ICE.relays() {
		t.Errorf("got %+v, %v", c.ICE, err)
	}
}

func TestWebServesThePageAtCodesAndNothingHidden(t *testing.T) {
	folder := t.TempDir()
	must(t, os.Mkdir(filepath.Join(folder, "art"), 0o700))
	for _, name := range []string{"index.html", "game.js", ".secret", "art/ship.svg", "PAGEFEED"} {
		must(t, os.WriteFile(filepath.Join(folder, name), []byte(name), 0o600))
	}
	r := start(t, "--web", folder)
	for path, want := range map[string]string{
		"/": "index.html", "/ABCDEFGH": "index.html", "/abcd-efgh/?name=Ada": "index.html", "/ABCDEFGH.": "index.html",
		"/game.js": "game.js", "/art/ship.svg": "art/ship.svg", "/PAGEFEED": "PAGEFEED", "/healthz": "ok", "/v1/matches": "[]",
		"/.secret": "404", "/art/": "404", "/missing": "404", "/%2e%2e/" + filepath.Base(folder) + "/game.js": "404",
	} {
		if _, body := get(t, http.DefaultClient, r.url+path); !strings.HasPrefix(body, want) {
			t.Errorf("%s gave %q", path, body)
		}
	}
}

// issue writes a certificate for loopback, and returns a client that trusts only it.
func issue(t *testing.T, chainFile, keyFile string, modified time.Time) *http.Client {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	must(t, err)
	template := &x509.Certificate{NotAfter: time.Now().Add(time.Hour), IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}}
	chain, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	must(t, err)
	secret, err := x509.MarshalPKCS8PrivateKey(key)
	must(t, err)
	roots, chainText := x509.NewCertPool(), pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: chain})
	roots.AppendCertsFromPEM(chainText)
	must(t, os.WriteFile(chainFile, chainText, 0o600))
	must(t, os.WriteFile(keyFile, pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: secret}), 0o600))
	must(t, os.Chtimes(chainFile, modified, modified))
	return &http.Client{Transport: &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}, DisableKeepAlives: true}}
}

func TestTLSFollowsARenewedCertificateAndMetricsCanBePrivate(t *testing.T) {
	chain, key := filepath.Join(t.TempDir(), "chain"), filepath.Join(t.TempDir(), "key")
	first := issue(t, chain, key, time.Unix(1, 0))
	r := start(t, "--tls-cert", chain, "--tls-key", key, "--metrics-listen", "127.0.0.1:0")
	if status, _ := get(t, first, r.url+"/metrics"); status != http.StatusNotFound {
		t.Errorf("players asking for metrics get %d", status)
	}
	if _, body := get(t, first, "http://"+r.awaitLog(`address=(\S+)`)+"/metrics"); !strings.Contains(body, "\npeerfray_matches 0\n") {
		t.Errorf("the metrics are %s", body)
	}
	renewed := issue(t, chain, key, time.Unix(2, 0))
	for range 2 {
		if status, _ := get(t, renewed, r.url+"/healthz"); status != http.StatusOK {
			t.Errorf("the health check gave %d", status)
		}
		must(t, os.WriteFile(key, []byte("half written"), 0o600))
	}
}

func TestStoppingWaitsForAJoinUnderWay(t *testing.T) {
	r := start(t, "--drain", "1h")
	_, key, _ := ed25519.GenerateKey(nil)
	enter := func(keys signal.Keys) (*signal.Conn, *signal.Welcome) {
		conn, err := signal.Dial(t.Context(), r.url)
		must(t, err)
		t.Cleanup(conn.Close)
		must(t, conn.Send(t.Context(), signal.Packet{Enter: conn.Challenge.Answer(msgs.CodeOf(key.Public().(ed25519.PublicKey)), keys)}))
		packet, err := conn.Receive(t.Context())
		must(t, err)
		return conn, packet.Welcome
	}
	if _, welcome := enter(signal.Keys{Peer: key, Match: key, Player: key}); strings.Contains(strings.Join(welcome.ICEServers, ""), "turn") {
		t.Errorf("TURN is on by default: %v", welcome.ICEServers)
	}
	newcomer, _ := enter(signal.Keys{Peer: key})
	r.stop()
	r.awaitLog("draining")
	if status, _ := get(t, http.DefaultClient, r.url+"/healthz"); status != http.StatusServiceUnavailable {
		t.Errorf("the health check gave %d", status)
	}
	newcomer.Close()
	r.awaitLog("stopped")
}
