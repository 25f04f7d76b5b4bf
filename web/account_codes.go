package web

import (
	"bytes"
	"encoding/base64"
	"image/png"
	"net/http"

	"github.com/a-h/templ"
	"github.com/labstack/echo/v4"
	"github.com/pquerna/otp"

	"github.com/yurt-spaces/yurt/client/wire"
)

const (
	totpPath   = "/account/totp"
	qrCodeSize = 225 // pixels
)

func (d dashboard) totpRoutes(g *echo.Group) {
	g.POST(totpPath, handle(func(r request) error {
		_, err := d.TOTP().Begin(r.ctx, r.who)
		return r.finish(err, d.accountPage, totpPath, "")
	}))
	g.GET(totpPath, show(d.totpPage))
	g.POST(totpPath+"/confirm", handle(func(r request) error {
		recovery, err := d.TOTP().Confirm(r.ctx, r.who, wire.TOTPConfirmation{Code: r.FormValue("code"), Password: r.FormValue("password")})
		if err != nil {
			return r.refuse(err, d.totpPage)
		}
		return render(r, http.StatusCreated, recoveryView(recovery))
	}))
	g.POST(totpPath+"/disable", handle(func(r request) error {
		return r.finish(d.TOTP().Disable(r.ctx, r.who, r.FormValue("code")), d.accountPage, "/account", "One-time codes are off.")
	}))
}

func (d dashboard) totpPage(r request) (templ.Component, error) {
	me, err := d.Accounts.Me(r.ctx, r.who)
	if err != nil {
		return nil, err
	}
	key, err := d.TOTP().Pending(r.ctx, r.who)
	if err != nil {
		return nil, err
	}
	picture, err := qrCode(key)
	return totpView(key.Secret, picture, me.HasPassword), err
}

// qrCode returns a data URL.
func qrCode(key wire.TOTPKey) (string, error) {
	parsed, err := otp.NewKeyFromURL(key.URL)
	if err != nil {
		return "", err
	}
	picture, err := parsed.Image(qrCodeSize, qrCodeSize)
	if err != nil {
		return "", err
	}
	var encoded bytes.Buffer
	err = png.Encode(&encoded, picture)
	return "data:image/png;base64," + base64.StdEncoding.EncodeToString(encoded.Bytes()), err
}
