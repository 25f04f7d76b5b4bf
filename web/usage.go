package web

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/a-h/templ"
	"github.com/labstack/echo/v4"

	"github.com/yurt-spaces/yurt/client/wire"
	"github.com/yurt-spaces/yurt/control/agents"
	"github.com/yurt-spaces/yurt/model"
)

const (
	chartWidth  = 300
	chartHeight = 80
	nearlyFull  = 0.9
)

func (d dashboard) usageRoutes(g *echo.Group) {
	g.GET("/spaces/:space/usage", d.live(d.spacePage(d.usageTab), d.watchSpace))
}

// chart is one resource over time. Its top edge is the limit, or the peak if that is higher.
type chart struct {
	title, text string
	line, area  string // SVG paths
	full        bool
}

func (d dashboard) usageTab(r request, space wire.Space) (templ.Component, error) {
	usage, err := d.Spaces.Usage(r.ctx, r.who, space.ID)
	if errors.Is(err, model.ErrConflict) {
		return usageView(space, nil), nil
	}
	samples := slices.Concat(usage.History, []wire.Sample{usage.Now})
	return usageView(space, []chart{
		newChart("CPU", usage.CPUText(), samples, float64(usage.Limits.Cores), func(s wire.Sample) float64 { return s.CPU }),
		newChart("Memory", usage.MemoryText(), samples, float64(usage.Limits.Memory), func(s wire.Sample) float64 { return float64(s.Memory) }),
		newChart("Disk", usage.DiskText(), samples, float64(usage.Limits.Disk), func(s wire.Sample) float64 { return float64(s.Disk) }),
	}), err
}

func newChart(title, text string, samples []wire.Sample, limit float64, value func(wire.Sample) float64) chart {
	top, latest := max(limit, 1), samples[len(samples)-1]
	for _, sample := range samples {
		top = max(top, math.Ceil(value(sample)))
	}
	xOf := func(sample wire.Sample) float64 {
		return max(0, chartWidth*(1-latest.Time.Sub(sample.Time).Seconds()/agents.HistorySpan.Seconds()))
	}
	points := make([]string, len(samples))
	for i, sample := range samples {
		points[i] = fmt.Sprintf("%.1f %.1f", xOf(sample), chartHeight*(1-value(sample)/top))
	}
	line := "M" + strings.Join(points, "L")
	return chart{
		title: title, text: text, line: line, area: fmt.Sprintf("%sV%dH%.1fz", line, chartHeight, xOf(samples[0])),
		full: limit > 0 && value(latest) >= nearlyFull*limit,
	}
}
