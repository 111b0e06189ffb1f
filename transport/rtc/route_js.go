package rtc

import (
	"net"
	"strconv"
	"syscall/js"
)

// route is empty in a browser that cannot say. It must not be called from an event handler.
func (c *connection) route() route {
	ice := c.peer.Get("sctp")
	for _, property := range []string{"transport", "iceTransport"} {
		if ice.Truthy() {
			ice = ice.Get(property)
		}
	}
	if ice.Truthy() && ice.Get("getSelectedCandidatePair").Truthy() {
		if pair := ice.Call("getSelectedCandidatePair"); pair.Truthy() {
			return routeBetween(pair.Get("local"), pair.Get("remote"), "type")
		}
	}
	return c.routeInStats()
}

// routeInStats is for Firefox, which names the selected pair only there.
func (c *connection) routeInStats() route {
	report, err := c.call("getStats")
	if err != nil {
		return route{}
	}
	all := js.Global().Get("Array").Call("from", report.Call("values"))
	for i := range all.Length() {
		if pair := all.Index(i); pair.Get("selected").Truthy() {
			return routeBetween(report.Call("get", pair.Get("localCandidateId")), report.Call("get", pair.Get("remoteCandidateId")), "candidateType")
		}
	}
	return route{}
}

// routeBetween takes two candidates, and the name of the property that holds their type.
func routeBetween(local, remote js.Value, kind string) route {
	if !local.Truthy() || !remote.Truthy() {
		return route{}
	}
	found := route{relayed: local.Get(kind).String() == "relay" || remote.Get(kind).String() == "relay"}
	if port := remote.Get("port"); port.Type() == js.TypeNumber {
		found.remote = net.JoinHostPort(remote.Get("address").String(), strconv.Itoa(port.Int()))
	}
	return found
}
