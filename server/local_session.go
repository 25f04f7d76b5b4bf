package server

import (
	"context"
	"crypto/aes"
	"crypto/cipher"
	"encoding/base64"
	"net"
	"net/http"
	"sync"

	"github.com/labstack/echo/v4"

	"github.com/yurt-spaces/yurt/internal/peer"
	"github.com/yurt-spaces/yurt/web/visitor"
)

type peerKey struct{}

// withPeer lets the requests of a connection ask which user of this machine made it.
func withPeer(ctx context.Context, conn net.Conn) context.Context {
	return context.WithValue(ctx, peerKey{}, sync.OnceValue(func() []byte { return []byte(peer.User(conn)) }))
}

// bindSessions seals the session cookie of a dashboard on plain loopback to the user of this
// machine who signed in. Cookies ignore ports, so a browser also sends it to any server that a
// space runs on the host's network, or that is forwarded here. Sealed, it is of no use there.
func bindSessions(key []byte) echo.MiddlewareFunc {
	block, _ := aes.NewCipher(key) // the caller's key has a valid length
	sealer, _ := cipher.NewGCMWithRandomNonce(block)
	return func(next echo.HandlerFunc) echo.HandlerFunc {
		return func(c echo.Context) error {
			request, reply := c.Request(), c.Response()
			user := request.Context().Value(peerKey{}).(func() []byte)
			unsealSession(request, sealer, user)
			reply.Before(func() { sealSession(reply.Header(), sealer, user) })
			return next(c)
		}
	}
}

func unsealSession(request *http.Request, sealer cipher.AEAD, user func() []byte) {
	cookies := request.Cookies()
	request.Header.Del("Cookie")
	for _, cookie := range cookies {
		if cookie.Name == visitor.SessionCookie {
			sealed, _ := base64.RawURLEncoding.DecodeString(cookie.Value) // then it does not open either
			secret, err := sealer.Open(nil, nil, sealed, user())
			if err != nil {
				continue
			}
			cookie.Value = string(secret)
		}
		request.AddCookie(cookie)
	}
}

func sealSession(header http.Header, sealer cipher.AEAD, user func() []byte) {
	for i, line := range header["Set-Cookie"] {
		if cookie, err := http.ParseSetCookie(line); err == nil && cookie.Name == visitor.SessionCookie && cookie.Value != "" {
			cookie.Value = base64.RawURLEncoding.EncodeToString(sealer.Seal(nil, nil, []byte(cookie.Value), user()))
			header["Set-Cookie"][i] = cookie.String()
		}
	}
}
