// Package nomad turns rendered templates into Nomad's jobs and volumes, submits
// them, and says in plain words what has become of them. It also reads and administers
// nodes, and has them hold images. It knows nothing of users or the database.
// Removing what is gone succeeds, and a call that is not safe to repeat says what must come first.
package nomad

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/hashicorp/nomad/api"
)

// Nomad answers 429 to an address that holds over 100 connections, so the calls
// and the followed logs (two connections each) together stay under that.
const (
	maxCalls        = 24
	maxFollowedLogs = 24
)

const (
	callTimeout = 15 * time.Second
	// A cloud may take minutes to make or remove a disk.
	storageTimeout = 5 * time.Minute
)

// Config says how to reach Nomad and where Yurt may put things.
type Config struct {
	// Address and Token replace Nomad's usual environment variables when Address is set.
	Address, Token string
	// Ready, if set, holds back every connection until it is closed.
	Ready <-chan struct{}
	// Installation tells this Yurt's jobs from another's on the same cluster.
	Installation string
	// Namespaces are the allowed ones. The first is the default.
	Namespaces []string
	Agent      AgentDelivery
	// ToolsVolume, if set, is the host volume of /usr that exec tasks need on local mode's node.
	ToolsVolume string
}

// Client is Yurt's connection to one Nomad cluster.
type Client struct {
	config         Config
	calls, streams *api.Client
	followedLogs   chan struct{}
}

// New prepares a client. It does not contact Nomad.
func New(config Config) (*Client, error) {
	c := &Client{config: config, followedLogs: make(chan struct{}, maxFollowedLogs)}
	var err error
	if c.calls, err = connect(config, maxCalls); err != nil {
		return nil, err
	}
	// Streams hold their connections, and must not use up those of the calls.
	c.streams, err = connect(config, 0)
	return c, err
}

func connect(config Config, maxConnections int) (*api.Client, error) {
	settings := &api.Config{Address: config.Address, SecretID: config.Token, TLSConfig: &api.TLSConfig{}}
	if config.Address == "" {
		settings = api.DefaultConfig()
	}
	settings.Namespace = config.Namespaces[0]
	// Nomad sets up a compressor for each reply, which costs it more than a small reply does.
	settings.Headers = http.Header{"Accept-Encoding": {"identity"}}

	socket, overSocket := strings.CutPrefix(settings.Address, "unix://")
	if overSocket {
		settings.Address = "http://localhost"
	}
	dialer := net.Dialer{Timeout: 5 * time.Second}
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.MaxConnsPerHost, transport.MaxIdleConnsPerHost = maxConnections, maxConnections
	// Nomad's exec API is a WebSocket, which needs HTTP/1.
	transport.ForceAttemptHTTP2, transport.TLSClientConfig.NextProtos = false, nil
	transport.DialContext = func(ctx context.Context, network, address string) (net.Conn, error) {
		if config.Ready != nil {
			select {
			case <-config.Ready:
			case <-ctx.Done():
				return nil, ctx.Err()
			}
		}
		if overSocket {
			network, address = "unix", socket
		}
		return dialer.DialContext(ctx, network, address)
	}
	settings.HttpClient = &http.Client{Transport: transport}
	if err := api.ConfigureTLS(settings.HttpClient, settings.TLSConfig); err != nil {
		return nil, fmt.Errorf("reading Nomad's TLS settings: %w", err)
	}
	return api.NewClient(settings)
}

// Namespaces lists the namespaces that spaces may use, the default first.
func (c *Client) Namespaces() []string { return slices.Clone(c.config.Namespaces) }

// call runs one request in a namespace under a time limit, and classifies its error.
func call[T any](ctx context.Context, limit time.Duration, namespace string,
	request func(*api.QueryOptions, *api.WriteOptions) (T, error),
) (T, error) {
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	query, write := &api.QueryOptions{Namespace: namespace}, &api.WriteOptions{Namespace: namespace}
	reply, err := request(query.WithContext(ctx), write.WithContext(ctx))
	return reply, classify(err)
}

// read is call for a query.
func read[T any](ctx context.Context, namespace string, query func(*api.QueryOptions) (T, *api.QueryMeta, error)) (T, error) {
	return call(ctx, callTimeout, namespace, func(options *api.QueryOptions, _ *api.WriteOptions) (T, error) {
		reply, _, err := query(options)
		return reply, err
	})
}

// write is call for a change whose reply does not matter.
func write(ctx context.Context, limit time.Duration, namespace string, change func(*api.WriteOptions) error) error {
	_, err := call(ctx, limit, namespace, func(_ *api.QueryOptions, options *api.WriteOptions) (struct{}, error) {
		return struct{}{}, change(options)
	})
	return err
}
