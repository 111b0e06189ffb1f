package main

import (
	"net/http"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/peerfray/peerfray/host/tracker"
	"github.com/peerfray/peerfray/host/tracker/relay"
)

// maxScrapes bounds the cost of a /metrics that anyone can reach.
const maxScrapes = 2

// figures turns a tracker's own counts into metrics, so that only this command links Prometheus.
type figures struct {
	tracker *tracker.Tracker
	relay   *relay.Server
}

func (f figures) handler() http.Handler {
	registry := prometheus.NewRegistry()
	registry.MustRegister(f, collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	return promhttp.HandlerFor(registry, promhttp.HandlerOpts{MaxRequestsInFlight: maxScrapes})
}

func (f figures) Describe(out chan<- *prometheus.Desc) { prometheus.DescribeByCollect(f, out) }

func (f figures) Collect(out chan<- prometheus.Metric) {
	report := func(kind prometheus.ValueType, name string, value float64, help string) {
		out <- prometheus.MustNewConstMetric(prometheus.NewDesc("peerfray_"+name, help, nil, nil), kind, value)
	}
	const gauge, counter = prometheus.GaugeValue, prometheus.CounterValue
	t, r := f.tracker.Stats(), f.relay.Stats()
	report(gauge, "matches", float64(t.Matches), "Matches with a peer connected to this tracker.")
	report(gauge, "members", float64(t.Members), "Connections of peers that are in a match.")
	report(gauge, "newcomers", float64(t.Newcomers), "Connections of peers that are joining.")
	report(counter, "heartbeats_total", float64(t.Heartbeats), "Heartbeats taken.")
	report(counter, "signals_total", float64(t.Signals), "Signals passed on.")
	report(counter, "refusals_total", float64(t.Refusals), "Requests and connections refused.")
	report(counter, "store_errors_total", float64(t.StoreErrors), "Updates that the store failed.")
	report(gauge, "turn_relays", float64(r.Relays), "TURN relays open.")
	report(counter, "turn_relayed_bytes_total", float64(r.RelayedBytes), "Bytes through relays, both ways.")
	report(counter, "turn_dropped_bytes_total", float64(r.DroppedBytes), "Bytes over a rate or to a forbidden address.")
}
