package server

import (
	"cmp"
	"context"
	"crypto/ed25519"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"math/big"
	"net"
	"net/http"
	"time"

	"github.com/yurt-spaces/yurt/agent/protocol"
	"github.com/yurt-spaces/yurt/control"
	"github.com/yurt-spaces/yurt/control/agents"
	"github.com/yurt-spaces/yurt/control/values"
)

const (
	peerName        = "peer.yurt"
	peerDialTimeout = 3 * time.Second
)

// Peers is how servers that share a database reach each other, to carry streams into spaces.
type Peers struct {
	Listen  string // default: a free port, on the address that the database is reached from
	Address string // what the others dial; default: where it listens
}

// listenForPeers opens a listener that only those with the installation's secret key can talk to.
func (s *server) listenForPeers(ctx context.Context, options *control.Options) error {
	if !options.DB.Shared() {
		return nil
	}
	if _, _, err := net.SplitHostPort(s.config.Peers.Address); err != nil && s.config.Peers.Address != "" {
		return fmt.Errorf("--peer-address must look like 10.0.0.5:7421: %w", err)
	}
	own, err := options.DB.Claim(ctx, s.config.Local)
	if err != nil || s.config.Local {
		return err
	}
	trust, err := peerTLS(values.DeriveKey(options.SecretKey, "tls between servers"))
	if err != nil {
		return err
	}
	if s.peers, err = tls.Listen("tcp", cmp.Or(s.config.Peers.Listen, net.JoinHostPort(own.String(), "0")), trust); err != nil {
		return fmt.Errorf("%w; choose another address with --peer-listen", err)
	}
	address := *s.peers.Addr().(*net.TCPAddr)
	if address.IP.IsUnspecified() {
		address.IP = own
	}
	options.Peers.Address = cmp.Or(s.config.Peers.Address, address.String())
	options.Peers.Dial = func(ctx context.Context, address, spaceID string) (protocol.Stream, error) {
		ctx, cancel := context.WithTimeout(ctx, peerDialTimeout)
		defer cancel()
		direct := protocol.WithDial(new(net.Dialer).DialContext)
		return protocol.DialStream(ctx, "https://"+address+"/spaces/"+spaceID, nil, protocol.WithTLS(trust), direct)
	}
	options.Log.Info("listening for other servers", "address", options.Peers.Address)
	return nil
}

func (s *server) servePeers(ctx context.Context) error {
	if s.peers == nil {
		return nil
	}
	return serveHTTP(ctx, s.peers, peerRoutes(s.control.Agents))
}

// peerTLS has both ends show, and trust nothing but, the one certificate that follows from a key.
func peerTLS(key ed25519.PrivateKey) (*tls.Config, error) {
	template := &x509.Certificate{
		SerialNumber: big.NewInt(1), DNSNames: []string{peerName}, NotAfter: time.Date(9999, 1, 1, 0, 0, 0, 0, time.UTC),
	}
	encoded, err := x509.CreateCertificate(nil, template, template, key.Public(), key)
	if err != nil {
		return nil, err
	}
	certificate, err := x509.ParseCertificate(encoded)
	if err != nil {
		return nil, err
	}
	trusted := x509.NewCertPool()
	trusted.AddCert(certificate)
	return &tls.Config{
		Certificates: []tls.Certificate{{Certificate: [][]byte{encoded}, PrivateKey: key}},
		RootCAs:      trusted, ServerName: peerName,
		ClientCAs: trusted, ClientAuth: tls.RequireAndVerifyClientCert,
		MinVersion: tls.VersionTLS13,
	}, nil
}

// peerRoutes is all that one server can ask of another.
func peerRoutes(registry *agents.Registry) http.Handler {
	routes := http.NewServeMux()
	routes.HandleFunc("GET /spaces/{id}", func(w http.ResponseWriter, r *http.Request) {
		relay, here := registry.Relay(r.PathValue("id"))
		if !here {
			http.Error(w, "its agent has left this server", http.StatusNotFound)
		} else if stream, err := protocol.Upgrade(w, r); err == nil {
			relay(r.Context(), stream)
		}
	})
	return routes
}
