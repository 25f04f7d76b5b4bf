package local

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"errors"
	"net"
	"os"
	"path/filepath"
	"time"
)

// ensureCertificates makes an authority and its three certificates, once. The
// authority's key is thrown away, so no further certificate can ever be trusted.
func ensureCertificates(dir string) error {
	caFile := filepath.Join(dir, "ca.pem")
	if _, err := os.Stat(caFile); err == nil {
		return nil
	}
	caKey, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err := errors.Join(err, makeDir(dir, 0o700)); err != nil {
		return err
	}
	ca := certificate("Yurt local Nomad")
	ca.IsCA, ca.BasicConstraintsValid, ca.KeyUsage = true, true, x509.KeyUsageCertSign
	for _, role := range []string{"server", "client", "cli"} {
		if err := issue(dir, role, ca, caKey); err != nil {
			return err
		}
	}
	der, err := x509.CreateCertificate(rand.Reader, ca, ca, caKey.Public(), caKey)
	if err != nil {
		return err
	}
	return writePEM(caFile, "CERTIFICATE", der) // last, since it marks the set as complete
}

func issue(dir, role string, ca *x509.Certificate, caKey *ecdsa.PrivateKey) error {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return err
	}
	name := role + ".global.nomad" // Nomad reads a peer's role from this name
	cert := certificate(name)
	cert.DNSNames, cert.IPAddresses = []string{name, "localhost"}, []net.IP{net.IPv4(127, 0, 0, 1)}
	cert.ExtKeyUsage = []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth, x509.ExtKeyUsageClientAuth}
	certDER, certErr := x509.CreateCertificate(rand.Reader, cert, ca, key.Public(), caKey)
	keyDER, keyErr := x509.MarshalPKCS8PrivateKey(key)
	if err := errors.Join(certErr, keyErr); err != nil {
		return err
	}
	return errors.Join(
		writePEM(filepath.Join(dir, role+".pem"), "CERTIFICATE", certDER),
		writePEM(filepath.Join(dir, role+"-key.pem"), "PRIVATE KEY", keyDER))
}

func certificate(name string) *x509.Certificate {
	return &x509.Certificate{
		Subject:   pkix.Name{CommonName: name},
		NotBefore: time.Now().AddDate(-1, 0, 0), // a corrected clock must not lock the node out
		NotAfter:  time.Now().AddDate(100, 0, 0),
		KeyUsage:  x509.KeyUsageDigitalSignature,
	}
}

func writePEM(path, kind string, der []byte) error {
	return replaceFile(path, pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der}), 0o600)
}
