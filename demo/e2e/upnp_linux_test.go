package e2e

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
)

// newUPnPHome has miniupnpd on its router. The function counts the ports that it forwards.
func newUPnPHome(t *testing.T) (_ home, forwarded func() int) {
	h := newHome(t, symmetricNAT+`add chain inet home upnp_forward
		add chain inet home upnp_pre
		add chain inet home upnp_post
		add rule inet home forward jump upnp_forward
		add rule inet home prerouting jump upnp_pre
	`)
	settings := filepath.Join(t.TempDir(), "miniupnpd.conf")
	must(t, os.WriteFile(settings, []byte("ext_ifname=wan\nlistening_ip=lan\nsecure_mode=yes\nipv6_disable=yes\n"+
		"uuid=00000000-0000-4000-8000-000000000001\nupnp_table_name=home\nupnp_nat_table_name=home\n"+
		"upnp_forward_chain=upnp_forward\nupnp_nat_chain=upnp_pre\nupnp_nat_postrouting_chain=upnp_post\n"), 0o600))
	h.router.run("miniupnpd", "-d", "-f", settings, "-P", settings+".pid").awaitText("HTTP listening on port")
	return h, func() int { return strings.Count(h.router.do("nft", "list chain inet home upnp_pre"), "dnat") }
}

func expectForwarded(host *process, public string, forwarded func() int) {
	host.t.Helper()
	if invite := host.ready().Invite; !strings.HasPrefix(invite, "http://"+public+":7470/") || forwarded() != 2 {
		host.t.Fatalf("the invite is %s, and %d ports are forwarded", invite, forwarded())
	}
}

func testUPnP(t *testing.T) {
	a, forwarded := newUPnPHome(t)
	host := a.peer("host", "--upnp")
	expectForwarded(host, a.public, forwarded)
	awaitRoute("direct", host, newHome(t, symmetricNAT).peer("join", host.ready().Invite))
	if host.signal(syscall.SIGINT); host.exitCode() != 0 || forwarded() != 0 {
		t.Errorf("%d ports are still forwarded", forwarded())
	}
}

// Nothing listens at the proxy's address, which is on the machine's own loopback.
func testUPnPWithAProxy(t *testing.T) {
	a, forwarded := newUPnPHome(t)
	host := a.run("env", "-u", "NO_PROXY", "-u", "no_proxy", "HTTP_PROXY=http://127.0.0.1:3128", "http_proxy=http://127.0.0.1:3128",
		peerfray(t), "host", "--upnp", "--json")
	expectForwarded(host, a.public, forwarded)
}

// Sending on the adapter fails, as it does on a VPN's that is not connected.
func testUPnPWithADeadAdapter(t *testing.T) {
	a, forwarded := newUPnPHome(t)
	newSegment(t).wire(a.machine, "dead", "172.30.0.1")
	a.do("nft", "add table inet vpn; add chain inet vpn out { type filter hook output priority 0; }; add rule inet vpn out oifname dead drop")
	expectForwarded(a.peer("host", "--upnp"), a.public, forwarded)
}

// miniupnpd speaks only UTF-8, so this router is a stand-in.
func testUPnPInLatin1(t *testing.T) {
	const service, public = "urn:schemas-upnp-org:service:WANIPConnection:1", internet + "250"
	lan := newSegment(t)
	pc := lan.machine(lan.v4(1))
	ip(t, addressing(lan.bridge(), lan.v4(254)))

	var mappings atomic.Int32
	router := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.WriteString(w, `<?xml version="1.0" encoding="ISO-8859-1"?>`)
		if r.Method == http.MethodGet {
			fmt.Fprint(w, "<root><device><friendlyName>Passerelle r\xe9sidentielle</friendlyName><serviceList><service><serviceType>", service,
				"</serviceType><controlURL>/control</controlURL></service></serviceList></device></root>")
			return
		}
		if strings.Contains(r.Header.Get("Soapaction"), "#AddPortMapping") {
			mappings.Add(1)
		}
		fmt.Fprint(w, `<s:Envelope xmlns:s="http://schemas.xmlsoap.org/soap/envelope/"><s:Body><Response><NewExternalIPAddress>`, public,
			"</NewExternalIPAddress></Response></s:Body></s:Envelope>")
	}))
	must(t, router.Listener.Close())
	var err error
	router.Listener, err = net.Listen("tcp", lan.v4(254)+":0")
	must(t, err)
	router.Start()
	t.Cleanup(router.Close)

	bridge, err := net.InterfaceByName(lan.bridge())
	must(t, err)
	searches, err := net.ListenMulticastUDP("udp4", bridge, &net.UDPAddr{IP: net.IPv4(239, 255, 255, 250), Port: 1900})
	must(t, err)
	t.Cleanup(func() { _ = searches.Close() })
	go func() {
		for buffer := make([]byte, 1500); ; {
			_, from, err := searches.ReadFrom(buffer)
			if err != nil {
				return
			}
			_, _ = searches.WriteTo([]byte("HTTP/1.1 200 OK\r\nST: "+service+"\r\nUSN: uuid:1\r\nLocation: "+router.URL+"/\r\n\r\n"), from)
		}
	}()
	expectForwarded(pc.peer("host", "--upnp"), public, func() int { return int(mappings.Load()) })
}
