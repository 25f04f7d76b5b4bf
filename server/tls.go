package server

import (
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"github.com/yurt-spaces/yurt/internal/saved"
)

// renewalCheck is the least time between two readings of a certificate's files.
const renewalCheck = time.Second

// certificates are what the server proves itself with. The first serves a name that none covers.
type certificates []*certificate

// certificate follows a pair of files.
type certificate struct {
	certFile, keyFile string

	mu              sync.Mutex
	readAt          time.Time
	certPEM, keyPEM string
	loaded          *tls.Certificate
}

func loadCertificates(certFiles, keyFiles []string) (all certificates, err error) {
	if len(certFiles) != len(keyFiles) {
		return nil, errors.New("give one --tls-key for each --tls-cert")
	}
	for i := range certFiles {
		pair := &certificate{certFile: certFiles[i], keyFile: keyFiles[i]}
		if err := pair.read(); err != nil {
			return nil, fmt.Errorf("--tls-cert %s with --tls-key %s: %w", pair.certFile, pair.keyFile, err)
		}
		all = append(all, pair)
	}
	return all, nil
}

// read loads the files if they differ from last time, so a fault in them is reported once.
func (c *certificate) read() error {
	c.readAt = time.Now()
	certPEM, certErr := saved.File(c.certFile)
	keyPEM, keyErr := saved.File(c.keyFile)
	if c.loaded != nil && certPEM == c.certPEM && keyPEM == c.keyPEM {
		return nil
	}
	c.certPEM, c.keyPEM = certPEM, keyPEM
	if err := errors.Join(certErr, keyErr); err != nil {
		return err
	}
	loaded, err := tls.X509KeyPair([]byte(certPEM), []byte(keyPEM))
	if err != nil {
		return err
	}
	c.loaded = &loaded
	slog.Info("loaded a TLS certificate", "file", c.certFile, "expires", loaded.Leaf.NotAfter)
	return nil
}

// latest keeps to the last good pair while the files are bad, as they are halfway through a renewal.
func (c *certificate) latest() *tls.Certificate {
	c.mu.Lock()
	defer c.mu.Unlock()
	if time.Since(c.readAt) >= renewalCheck {
		if err := c.read(); err != nil {
			slog.Warn("keeping the previous TLS certificate", "file", c.certFile, "error", err)
		}
	}
	return c.loaded
}

func (all certificates) choose(hello *tls.ClientHelloInfo) (*tls.Certificate, error) {
	for _, pair := range all {
		if latest := pair.latest(); hello.SupportsCertificate(latest) == nil {
			return latest, nil
		}
	}
	return all[0].latest(), nil
}
