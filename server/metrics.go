package server

import (
	"context"
	"net/http"
	"strconv"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/yurt-spaces/yurt/control/monitor"
)

// metrics counts requests as they end. It reads everything else only when it is scraped.
type metrics struct {
	registry  *prometheus.Registry
	requests  *prometheus.CounterVec
	durations *prometheus.HistogramVec

	monitor                    *monitor.Service
	certificates               certificates
	up, spaces, agents, expiry *prometheus.Desc
}

func newMetrics(service *monitor.Service, served certificates) *metrics {
	m := &metrics{
		registry: prometheus.NewRegistry(), monitor: service, certificates: served,
		requests: prometheus.NewCounterVec(prometheus.CounterOpts{
			Name: "yurt_http_requests_total", Help: "Requests that have ended.",
		}, []string{"method", "route", "status"}),
		durations: prometheus.NewHistogramVec(prometheus.HistogramOpts{
			Name: "yurt_http_request_duration_seconds", Help: "How long requests took, leaving out streams and WebSockets.",
			Buckets: prometheus.ExponentialBuckets(0.001, 4, 8),
		}, []string{"route"}),
		up:     prometheus.NewDesc("yurt_dependency_up", "Whether this server can use the database or Nomad.", []string{"dependency"}, nil),
		spaces: prometheus.NewDesc("yurt_spaces", "Spaces of the whole installation.", []string{"state"}, nil),
		agents: prometheus.NewDesc("yurt_agents_connected", "Spaces whose agent is connected to any server.", nil, nil),
		expiry: prometheus.NewDesc("yurt_tls_certificate_expiry_timestamp_seconds", "When a certificate in use expires.", []string{"file"}, nil),
	}
	m.registry.MustRegister(m, m.requests, m.durations, collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	return m
}

func (m *metrics) count(method, route string, status int) {
	m.requests.WithLabelValues(method, route, strconv.Itoa(status)).Inc()
}

func (m *metrics) time(route string, took time.Duration) {
	m.durations.WithLabelValues(route).Observe(took.Seconds())
}

func (m *metrics) Describe(to chan<- *prometheus.Desc) {
	for _, description := range []*prometheus.Desc{m.up, m.spaces, m.agents, m.expiry} {
		to <- description
	}
}

func (m *metrics) Collect(to chan<- prometheus.Metric) {
	gauge := func(description *prometheus.Desc, value float64, labels ...string) {
		to <- prometheus.MustNewConstMetric(description, prometheus.GaugeValue, value, labels...)
	}
	for _, pair := range m.certificates {
		gauge(m.expiry, float64(pair.latest().Leaf.NotAfter.Unix()), pair.certFile)
	}
	health, up := m.monitor.Health(), map[monitor.Condition]float64{monitor.OK: 1}
	gauge(m.up, up[health.Database], "database")
	gauge(m.up, up[health.Nomad], "nomad")
	if health.Database != monitor.OK {
		return // the scrape that tells of an outage must not wait for it to end
	}
	census, err := m.monitor.Census(context.Background())
	if err != nil {
		to <- prometheus.NewInvalidMetric(m.spaces, err)
		return
	}
	for state, count := range census.Spaces {
		gauge(m.spaces, float64(count), string(state))
	}
	gauge(m.agents, float64(census.Agents))
}

func (m *metrics) handler() http.Handler {
	return promhttp.HandlerFor(m.registry, promhttp.HandlerOpts{ErrorHandling: promhttp.ContinueOnError})
}

// routes is all that --metrics-listen answers.
func (m *metrics) routes() http.Handler {
	mux := http.NewServeMux()
	mux.Handle("GET /metrics", m.handler())
	return mux
}
