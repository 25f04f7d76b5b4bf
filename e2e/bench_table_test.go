package e2e

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/dustin/go-humanize"
)

// BenchmarkTable prints the table of docs/performance.md. Each group of rows decides
// for itself how often it measures, so run it with -benchtime 1x, as `make bench` does.
func BenchmarkTable(b *testing.B) {
	t := &table{}
	for _, group := range []struct {
		name    string
		measure func(*testing.B, *table)
	}{
		{"loopback", benchLoopback},
		{"warm-local", benchWarmLocal}, {"warm-cluster", benchWarmCluster},
		{"start-local", benchStartLocal}, {"start-cluster", benchStartCluster},
		{"burst", benchBurst},
		{"api", benchAPI},
		{"forward", benchForward}, {"app", benchApp}, {"cp", benchCopy}, {"echo", benchEcho},
		{"fleet", benchFleet},
		{"failover", benchFailover},
		{"dashboard", benchDashboard}, {"cli", benchCLI},
	} {
		b.Run(group.name, func(b *testing.B) { group.measure(b, t) })
	}
	fmt.Print("\n| Measure | Median | p95 | Beside it | Ratio | Target | knot |\n|---|---|---|---|---|---|---|\n", t, "\n")
}

type table struct{ strings.Builder }

// A row sets a figure beside its baseline from the same run. knot's figures are from a run of its own.
type row struct {
	measure      string
	figure       figure
	beside       string
	baseline     figure
	target, knot string
}

func (t *table) add(r row) {
	var beside, ratio string
	if r.beside != "" {
		beside = r.beside + ": " + r.baseline.text(r.baseline.median())
		ratio = threeDigits(r.figure.median()/r.baseline.median()) + " ×"
	}
	fmt.Fprintf(t, "| %s | %s | %s | %s | %s | %s | %s |\n",
		r.measure, r.figure.text(r.figure.median()), r.figure.text(r.figure.p95()), beside, ratio, r.target, r.knot)
}

// A figure is the samples of one quantity.
type figure struct {
	samples []float64
	unit    string
}

func (f figure) median() float64 { return f.rank(0.5) }

// p95 is at the bad end, which for a rate is the low one.
func (f figure) p95() float64 { return f.rank(0.95) }

func (f figure) rank(share float64) float64 {
	sorted := slices.Sorted(slices.Values(f.samples))
	if strings.HasSuffix(f.unit, "/s") {
		slices.Reverse(sorted)
	}
	return sorted[int(math.Ceil(share*float64(len(sorted))))-1]
}

func (f figure) text(value float64) string { return threeDigits(value) + " " + f.unit }

func threeDigits(value float64) string {
	var rounded float64
	_, _ = fmt.Sscan(fmt.Sprintf("%.3g", value), &rounded)
	return humanize.Commaf(rounded)
}

func inMilliseconds(times []time.Duration) figure {
	return figureOf(times, "ms", func(seconds float64) float64 { return seconds * 1000 })
}

// perSecond takes the times in which the same amount was done.
func perSecond(amount float64, unit string, times []time.Duration) figure {
	return figureOf(times, unit+"/s", func(seconds float64) float64 { return amount / seconds })
}

func figureOf(times []time.Duration, unit string, convert func(seconds float64) float64) figure {
	f := figure{unit: unit}
	for _, taken := range times {
		f.samples = append(f.samples, convert(taken.Seconds()))
	}
	return f
}

// timings collects the durations of each kind of step.
type timings map[string][]time.Duration

func (m timings) measure(name string, step func()) {
	start := time.Now()
	step()
	m[name] = append(m[name], time.Since(start))
}

// repeat times a step so many times, after once to warm up.
func repeat(rounds int, step func()) []time.Duration {
	step()
	times := timings{}
	for range rounds {
		times.measure("", step)
	}
	return times[""]
}
