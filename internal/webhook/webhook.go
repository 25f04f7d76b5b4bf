// Package webhook makes one attempt to post a message, signed as the Standard
// Webhooks specification says. It knows nothing of events, outboxes or retries.
package webhook

import (
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"strconv"
	"strings"
	"syscall"
	"time"
)

// Timeout is how long a receiver has to answer.
const Timeout = 10 * time.Second

// A Key signs messages.
type Key []byte

// Secret is the key in the form that receivers' libraries take.
func (k Key) Secret() string { return "whsec_" + base64.StdEncoding.EncodeToString(k) }

func (k Key) sign(id, timestamp, body string) string {
	mac := hmac.New(sha256.New, k)
	mac.Write([]byte(id + "." + timestamp + "." + body))
	return "v1," + base64.StdEncoding.EncodeToString(mac.Sum(nil))
}

var client = &http.Client{
	CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	Transport: &http.Transport{
		Proxy: http.ProxyFromEnvironment, DialContext: (&net.Dialer{Control: refuseLinkLocal}).DialContext,
		IdleConnTimeout: time.Minute, MaxResponseHeaderBytes: 64 << 10,
	},
}

// refuseLinkLocal keeps messages from where clouds serve a machine's credentials. It sees resolved addresses.
func refuseLinkLocal(_, address string, _ syscall.RawConn) error {
	to, err := netip.ParseAddrPort(address)
	if err == nil && to.Addr().IsLinkLocalUnicast() {
		return errors.New("webhooks are not sent to link-local addresses")
	}
	return err
}

// Post sends a JSON body, and says in plain words what came of it. Those never quote the URL's path or the reply.
func Post(ctx context.Context, url string, key Key, id, body string) (outcome string, accepted bool) {
	ctx, cancel := context.WithTimeout(ctx, Timeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, url, strings.NewReader(body))
	if err != nil {
		return "The URL is not valid", false
	}
	timestamp := strconv.FormatInt(time.Now().Unix(), 10)
	request.Header = http.Header{
		"Content-Type": {"application/json"}, "User-Agent": {"Yurt"},
		"Webhook-Id": {id}, "Webhook-Timestamp": {timestamp}, "Webhook-Signature": {key.sign(id, timestamp, body)},
	}
	reply, err := client.Do(request)
	if errors.Is(err, context.DeadlineExceeded) {
		return fmt.Sprintf("No answer within %s", Timeout), false
	}
	if err != nil {
		return fmt.Sprintf("No answer: %s", errors.Unwrap(err)), false
	}
	defer reply.Body.Close()
	outcome = fmt.Sprintf("%d %s", reply.StatusCode, http.StatusText(reply.StatusCode))
	if reply.StatusCode/100 == 3 {
		outcome += "; redirects are not followed"
	}
	return outcome, reply.StatusCode/100 == 2
}
