//go:build !js

package lan

import (
	"bytes"
	"cmp"
	"context"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"sync"
	"time"

	"github.com/huin/goupnp"
	"github.com/huin/goupnp/dcps/internetgateway2"
	"github.com/huin/goupnp/httpu"
	"github.com/huin/goupnp/ssdp"
	"golang.org/x/net/html/charset"
)

// This file finds routers from goupnp's parts. Its own search fails if any one interface does, and
// its proxy and character sets can be set only for the whole program.

const (
	// A router may wait up to the whole seconds of searchTime before it answers.
	searchTime  = 2 * time.Second
	searchSends = 3
	// maxDocument is a hundred times a router's usual description.
	maxDocument = 1 << 20
)

var (
	// The three services take the same calls.
	services = []string{internetgateway2.URN_WANIPConnection_2, internetgateway2.URN_WANIPConnection_1, internetgateway2.URN_WANPPPConnection_1}
	// direct uses no web proxy, and keeps no connection that would outlive the match.
	direct = &http.Transport{DisableKeepAlives: true}
)

// gateway is a router's word that it has one of the services.
type gateway struct {
	service  string
	location *url.URL   // of its description
	from     netip.Addr // this machine's address on its network
}

// searchGateways returns the answers in order of network, and then of service.
func searchGateways(ctx context.Context, bind netip.Addr) []gateway {
	ctx, cancel := context.WithTimeout(ctx, searchTime)
	defer cancel()
	networks, _ := usable(bind) // finding no router is the one failure that matters
	found := make([][]gateway, len(networks)*len(services))
	var searches sync.WaitGroup
	for i := range found {
		if from := networks[i/len(services)].Prefix.Addr(); from.Is4() {
			searches.Go(func() { found[i] = searchFrom(ctx, from, services[i%len(services)]) })
		}
	}
	searches.Wait()
	return slices.Concat(found...)
}

func searchFrom(ctx context.Context, from netip.Addr, service string) (found []gateway) {
	client, err := httpu.NewHTTPUClientAddr(from.String())
	if err != nil {
		return nil
	}
	defer client.Close()                                            //nolint:errcheck // it is only a socket
	answers, _ := ssdp.RawSearch(ctx, client, service, searchSends) //nolint:bodyclose // they are datagrams
	for _, answer := range answers {
		if location, err := answer.Location(); err == nil {
			found = append(found, gateway{service, location, from})
		}
	}
	return found
}

func (g gateway) router(ctx context.Context) (router, error) {
	root, err := g.describe(ctx)
	if err != nil {
		return nil, fmt.Errorf("the router answered UPnP, but its description cannot be read: %w", plain(err))
	}
	clients, err := goupnp.NewServiceClientsFromRootDevice(root, g.location, g.service)
	if err != nil {
		return nil, errors.New("the router answered UPnP, but describes no way to forward a port")
	}
	client := clients[0]
	client.SOAPClient.HTTPClient.Transport = toRouter{}
	switch g.service {
	case internetgateway2.URN_WANIPConnection_2:
		return &internetgateway2.WANIPConnection2{ServiceClient: client}, nil
	case internetgateway2.URN_WANIPConnection_1:
		return &internetgateway2.WANIPConnection1{ServiceClient: client}, nil
	}
	return &internetgateway2.WANPPPConnection1{ServiceClient: client}, nil
}

func (g gateway) describe(ctx context.Context) (*goupnp.RootDevice, error) {
	ctx, cancel := context.WithTimeout(ctx, routerTime)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, g.location.String(), nil)
	if err != nil {
		return nil, err
	}
	response, err := toRouter{}.RoundTrip(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, errors.New(response.Status)
	}
	root, decoder := &goupnp.RootDevice{}, xml.NewDecoder(response.Body)
	decoder.DefaultSpace = goupnp.DeviceXMLNamespace
	if err := decoder.Decode(root); err != nil {
		return nil, err
	}
	base, err := url.Parse(cmp.Or(root.URLBaseStr, g.location.String()))
	if err != nil {
		return nil, err
	}
	root.SetURLBase(base)
	return root, nil
}

// toRouter is a transport whose answers are bounded, and in UTF-8 whatever they declare. goupnp
// reads no other.
type toRouter struct{}

func (toRouter) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := direct.RoundTrip(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	document, err := io.ReadAll(io.LimitReader(response.Body, maxDocument))
	if err != nil {
		return nil, err
	}
	response.Body = io.NopCloser(bytes.NewReader(document))
	declaration := xml.NewDecoder(bytes.NewReader(document))
	declaration.CharsetReader = func(label string, rest io.Reader) (io.Reader, error) {
		converted, err := charset.NewReaderLabel(label, rest)
		if err == nil {
			response.Body = io.NopCloser(converted)
		}
		return converted, err
	}
	_, _ = declaration.RawToken() // whoever reads the document reports what is wrong with it
	return response, nil
}
