package main

import (
	"bytes"
	"fmt"
	"math"
	"slices"
)

// The chart has a panel for each rate of loss. Both axes are logarithmic: the share of messages
// that were at least so late falls to the right.
const (
	panelWidth, panelHeight = 330, 230
	marginLeft, marginTop   = 70, 50
	fastest, slowest        = 20, 20_000 // milliseconds
	nines                   = 3
	chartWidth, chartHeight = 2*(marginLeft+panelWidth) + 20, marginTop + panelHeight + 70
	textColour, guideColour = "#333", "#ddd"
)

var chartColours = [][2]string{{peerfray, "#0072b2"}, {enet, "#d55e00"}, {defaultPion, "#777"}}

func drawChart(results []result) []byte {
	var svg bytes.Buffer
	fmt.Fprintf(&svg, `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 %d %d" font-family="sans-serif" font-size="12" fill="%s">`+"\n", chartWidth, chartHeight, textColour)
	fmt.Fprintln(&svg, `<rect width="100%" height="100%" fill="#fff"/>`)
	for i, loss := range []float64{0.05, 0.2} {
		fmt.Fprintf(&svg, `<g transform="translate(%d %d)">`+"\n", marginLeft+i*(marginLeft+panelWidth), marginTop)
		drawPanel(&svg, loss, results)
		fmt.Fprintln(&svg, "</g>")
	}
	for i, line := range chartColours {
		fmt.Fprintf(&svg, `<text x="%d" y="%d" fill="%s" font-weight="bold">━ %s</text>`+"\n", marginLeft+110*i, chartHeight-14, line[1], line[0])
	}
	fmt.Fprintln(&svg, "</svg>")
	return svg.Bytes()
}

func heightOf(millis float64) float64 {
	return panelHeight * (1 - math.Log(min(max(millis, fastest), slowest)/fastest)/math.Log(slowest/fastest))
}

func drawPanel(svg *bytes.Buffer, loss float64, results []result) {
	fmt.Fprintf(svg, `<text y="-18" font-weight="bold" font-size="13">Reliable, one way: %.0f%% loss, 50 ms RTT</text>`+"\n", 100*loss)
	for _, millis := range []float64{25, 50, 100, 250, 1000, 2500, 10_000} {
		fmt.Fprintf(svg, `<path d="M0 %.0f h%d" stroke="%s"/><text x="-6" y="%.0f" text-anchor="end">%.0f ms</text>`+"\n", heightOf(millis), panelWidth, guideColour, heightOf(millis)+4, millis)
	}
	for i, label := range [nines + 1]string{"fastest", "p90", "p99", "p99.9"} {
		x := i * panelWidth / nines
		fmt.Fprintf(svg, `<path d="M%d 0 v%d" stroke="%s"/><text x="%d" y="%d" text-anchor="middle">%s</text>`+"\n", x, panelHeight, guideColour, x, panelHeight+18, label)
	}
	for _, line := range chartColours {
		i := slices.IndexFunc(results, func(r result) bool { return r.contender == line[0] && r.loss == loss && r.Players == 2 })
		if i < 0 {
			continue
		}
		fmt.Fprintf(svg, `<polyline fill="none" stroke-width="2.5" stroke="%s" points="`, line[1])
		for x := 1.0; x <= panelWidth; x += 7 {
			fmt.Fprintf(svg, "%.0f,%.0f ", x, heightOf(results[i].latency(1-math.Pow(10, -nines*x/panelWidth))))
		}
		fmt.Fprintln(svg, `"/>`)
	}
}
