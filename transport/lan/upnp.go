//go:build !js

package lan

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/netip"
	"sync"
	"time"

	"github.com/huin/goupnp/soap"

	"github.com/peerfray/peerfray/msgs"
)

const (
	// mappingTime is how long a port stays open after this program has been killed.
	mappingTime = 20 * time.Minute
	renewEvery  = mappingTime / 4
	// routerTime bounds one exchange with the router.
	routerTime = 3 * time.Second

	// Error codes of WANIPConnection.
	mappingConflict     = 718
	onlyPermanentLeases = 725
)

var (
	protocols = []string{"TCP", "UDP"}
	// carrierNAT is where providers put customers who share a public address.
	carrierNAT = netip.MustParsePrefix("100.64.0.0/10")
)

// router is the calls that every one of the services has.
type router interface {
	GetExternalIPAddressCtx(context.Context) (string, error)
	AddPortMappingCtx(ctx context.Context, remote string, outer uint16, protocol string, inner uint16, client string, enabled bool, name string, seconds uint32) error
	DeletePortMappingCtx(ctx context.Context, remote string, outer uint16, protocol string) error
}

// Forwarding is a TCP and a UDP port that the router forwards to this machine.
type Forwarding struct {
	// Public is the router's address on the internet.
	Public netip.Addr

	router  router
	port    uint16
	client  string
	mapped  []string // protocols
	cancel  context.CancelFunc
	renewer sync.WaitGroup
}

// Forward asks the router, by UPnP, for its public address and to forward a port to the same one
// of this machine. It takes two seconds. The ports are kept open until Close.
func Forward(ctx context.Context, local netip.AddrPort, log *slog.Logger) (*Forwarding, error) {
	f := &Forwarding{port: local.Port(), cancel: func() {}}
	if err := f.findRouter(ctx, local.Addr()); err != nil {
		return nil, err
	}
	for _, protocol := range protocols {
		if err := f.add(ctx, protocol); err != nil {
			f.Close()
			return nil, err
		}
		f.mapped = append(f.mapped, protocol)
	}
	ctx, f.cancel = context.WithCancel(context.WithoutCancel(ctx))
	f.renewer.Go(func() { f.renew(ctx, log) })
	return f, nil
}

// findRouter takes the first that has a public address.
func (f *Forwarding) findRouter(ctx context.Context, bind netip.Addr) error {
	err := errors.New("no router answered UPnP: turn it on there, or forward the port by hand and state the public address")
	for _, found := range searchGateways(ctx, bind) {
		if f.router, err = found.router(ctx); err != nil {
			continue
		}
		if err = f.askAddress(ctx); err == nil {
			f.client = found.from.String()
			break
		}
	}
	return err
}

func (f *Forwarding) askAddress(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, routerTime)
	defer cancel()
	text, err := f.router.GetExternalIPAddressCtx(ctx)
	if err != nil {
		return fmt.Errorf("the router did not give its address: %w", plain(err))
	}
	if f.Public, err = netip.ParseAddr(text); err != nil || !f.Public.IsGlobalUnicast() || f.Public.IsPrivate() || carrierNAT.Contains(f.Public) {
		return fmt.Errorf("the router has no public address (it says %q), so it is behind another or offline: use a tracker", msgs.CleanText(text, msgs.MaxName))
	}
	return nil
}

func (f *Forwarding) add(ctx context.Context, protocol string) error {
	ctx, cancel := context.WithTimeout(ctx, routerTime)
	defer cancel()
	ask := func(lasting time.Duration) error {
		return f.router.AddPortMappingCtx(ctx, "", f.port, protocol, f.port, f.client, true, "peerfray", uint32(lasting.Seconds()))
	}
	err := ask(mappingTime)
	if faultCode(err) == onlyPermanentLeases {
		err = ask(0)
	}
	switch {
	case faultCode(err) == mappingConflict:
		return fmt.Errorf("the router forwards %s port %d elsewhere: listen on another", protocol, f.port)
	case err != nil:
		return fmt.Errorf("the router would not forward %s port %d: %w", protocol, f.port, plain(err))
	}
	return nil
}

func faultCode(err error) int {
	if fault, ok := errors.AsType[*soap.SOAPFaultError](err); ok {
		return fault.Detail.UPnPError.Errorcode
	}
	return 0
}

// plain makes a router's words safe to show, and leaves its XML out.
func plain(err error) error {
	if fault, ok := errors.AsType[*soap.SOAPFaultError](err); ok {
		err = fmt.Errorf("error %d, %s", fault.Detail.UPnPError.Errorcode, fault.Detail.UPnPError.ErrorDescription)
	}
	return errors.New(msgs.AsRefusal(err).Message)
}

func (f *Forwarding) renew(ctx context.Context, log *slog.Logger) {
	for {
		select {
		case <-time.After(renewEvery):
		case <-ctx.Done():
			return
		}
		for _, protocol := range protocols {
			if err := f.add(ctx, protocol); err != nil && ctx.Err() == nil {
				log.Warn("newcomers from the internet may soon be shut out", "error", err)
			}
		}
	}
}

// Close asks the router to stop forwarding. A nil Forwarding has nothing to close.
func (f *Forwarding) Close() {
	if f == nil {
		return
	}
	f.cancel()
	f.renewer.Wait()
	ctx, cancel := context.WithTimeout(context.Background(), routerTime)
	defer cancel()
	for _, protocol := range f.mapped {
		_ = f.router.DeletePortMappingCtx(ctx, "", f.port, protocol) // it lapses anyway
	}
}
