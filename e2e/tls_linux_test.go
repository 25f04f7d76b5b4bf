package e2e

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"io"
	"math/big"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/gorilla/websocket"

	"github.com/yurt-spaces/yurt/client/wire"
	"github.com/yurt-spaces/yurt/internal/await"
	"github.com/yurt-spaces/yurt/internal/needs"
	"github.com/yurt-spaces/yurt/nomad/nomadtest"
)

// authority is a private certificate authority, which keeps NAME.pem and NAME.key in a folder.
type authority struct {
	dir  string
	root *x509.Certificate
	key  *ecdsa.PrivateKey
}

func newAuthority(t *testing.T) *authority {
	a := &authority{dir: t.TempDir()}
	a.root, a.key = a.issue(t, "root", 1, x509.Certificate{IsCA: true, BasicConstraintsValid: true, KeyUsage: x509.KeyUsageCertSign})
	return a
}

func (a *authority) file(name string) string { return filepath.Join(a.dir, name) }

func (a *authority) issue(t *testing.T, name string, serial int64, cert x509.Certificate) (*x509.Certificate, *ecdsa.PrivateKey) {
	cert.Subject, cert.SerialNumber, cert.NotAfter = pkix.Name{CommonName: name}, big.NewInt(serial), time.Now().Add(time.Hour)
	key := must(ecdsa.GenerateKey(elliptic.P256(), rand.Reader))(t)
	parent, signer := a.root, a.key
	if parent == nil {
		parent, signer = &cert, key
	}
	der := must(x509.CreateCertificate(rand.Reader, &cert, parent, key.Public(), signer))(t)
	check(t, os.WriteFile(a.file(name+".pem"), pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der}), 0o600))
	check(t, os.WriteFile(a.file(name+".key"), pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: must(x509.MarshalPKCS8PrivateKey(key))(t)}), 0o600))
	return must(x509.ParseCertificate(der))(t), key
}

func (a *authority) trust() *tls.Config {
	roots := x509.NewCertPool()
	roots.AddCert(a.root)
	return &tls.Config{RootCAs: roots}
}

func TestEverythingWorksOverTLS(t *testing.T) {
	t.Parallel()
	ca, dashboard := newAuthority(t), x509.Certificate{IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}}
	ca.issue(t, "dashboard", 2, dashboard)
	ca.issue(t, "apps", 3, x509.Certificate{DNSNames: []string{"*.apps.localhost"}})
	for _, name := range []string{"apps.pem", "apps.key"} { // as Notepad saves them
		check(t, os.WriteFile(ca.file(name), append([]byte("\ufeff"), must(os.ReadFile(ca.file(name)))(t)...), 0o600))
	}
	me := startInstalled(t, yurtProgram(t), serverOptions{Env: clusterForSpaces(t, nomadtest.Options{}).Env(), Flags: []string{
		"--namespace", nomadtest.SpacesNamespace, "--apps-domain", "apps.localhost", "--agent-ca", ca.file("root.pem"),
		"--tls-cert", ca.file("dashboard.pem"), "--tls-key", ca.file("dashboard.key"), "--tls-cert", ca.file("apps.pem"), "--tls-key", ca.file("apps.key"),
	}})
	me.env = []string{"SSL_CERT_FILE=" + ca.file("root.pem")}
	wantText(t, me.URL, "https://")
	wantExit(t, me.user.Command(t, "list"), 1, "unknown authority")

	startup := fmt.Sprintf("yurt { startup = %q }", "E2E_BE_APP=1 "+must(os.Executable())(t)+" >/dev/null 2>&1 &")
	me.CLI(t, "template", "import", "app", folderOf(t, "main.hcl", rawTemplate(startup, "")))
	me.CLI(t, "create", "secure", "--template", "app")
	defer me.CLI(t, "delete", "secure", "--yes")
	terminal := onTerminal(t, me.Command(t, "terminal", "secure"))
	terminal.Answer(t, "\x1bc", "echo $YURT_AGENT_URL/$((6*7))")
	terminal.Expect(t, me.URL+"/42")
	t.Run("an app", func(t *testing.T) { testAppOverTLS(t, me, ca) })

	serial := func() int64 {
		conn := must(tls.Dial("tcp", strings.TrimPrefix(me.URL, "https://"), ca.trust()))(t)
		defer conn.Close()
		return conn.ConnectionState().PeerCertificates[0].SerialNumber.Int64()
	}
	check(t, os.WriteFile(ca.file("dashboard.pem"), []byte("half written"), 0o600))
	await.Until(t, "the bad file is passed over", func() error {
		if got := serial(); got != 2 || !strings.Contains(me.server.Output(), "keeping the previous TLS certificate") {
			return fmt.Errorf("it serves certificate %d, and printed %s", got, me.server.Output())
		}
		return nil
	})
	ca.issue(t, "dashboard", 4, dashboard)
	await.Until(t, "the renewed certificate is served", func() error {
		if got := serial(); got != 4 {
			return fmt.Errorf("it serves certificate %d", got)
		}
		return nil
	})
	terminal.Answer(t, "", "exit 7")
	if code := terminal.Code(); code != 7 {
		t.Errorf("the terminal exited with %d", code)
	}
}

func testAppOverTLS(t *testing.T, me *installed, ca *authority) {
	var ports []wire.Port
	await.Until(t, "the app listens", func() error {
		if check(t, json.Unmarshal([]byte(me.CLI(t, "ports", "secure", "--json")), &ports)); len(ports) == 0 {
			return io.EOF
		}
		return nil
	})
	request := must(http.NewRequestWithContext(t.Context(), http.MethodGet, ports[0].URL, nil))(t)
	request.Header = headerOf("Yurt-Token", me.Token)
	transport := &http.Transport{DialContext: dialLoopback, TLSClientConfig: ca.trust(), ForceAttemptHTTP2: true}
	defer transport.CloseIdleConnections()
	reply, err := transport.RoundTrip(request)
	check(t, err)
	defer reply.Body.Close()
	wantText(t, reply.Proto+string(must(io.ReadAll(reply.Body))(t)), "HTTP/2", "X-Forwarded-Proto: https")

	dialer := websocket.Dialer{NetDialContext: dialLoopback, TLSClientConfig: ca.trust()}
	conn, upgrade, err := dialer.Dial("wss"+strings.TrimPrefix(ports[0].URL, "https")+"ws", request.Header)
	check(t, err)
	defer upgrade.Body.Close()
	defer conn.Close()
	check(t, conn.WriteMessage(websocket.TextMessage, []byte("hello")))
	if _, message, err := conn.ReadMessage(); string(message) != "hello" {
		t.Errorf("the echo is %q, %v", message, err)
	}
}

// These servers have a network of their own, with nothing on it.
func TestPlainHTTPBeyondLoopbackIsRefused(t *testing.T) {
	t.Parallel()
	needs.Root(t)
	s := newServer(t, serverOptions{Env: []string{"NOMAD_ADDR=unix:///dev/null/nomad.sock"}})
	refused, asked := s.command("server", "--listen", ":7420"), s.command("server", "--listen", ":7420", "--insecure-http")
	refused.SysProcAttr.Cloneflags, asked.SysProcAttr.Cloneflags = syscall.CLONE_NEWNET, syscall.CLONE_NEWNET
	wantExit(t, refused, 1, "--tls-cert", "--trusted-proxies", "--insecure-http")
	inBackground(t, asked).Expect(t, "Yurt is at http://")
	check(t, asked.Process.Signal(syscall.SIGTERM))
}
