package model

import (
	"context"
	"database/sql/driver"
	"errors"
	"io"
	"net"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"
	"gorm.io/driver/postgres"
)

// ErrNoDatabase says that the database cannot be reached.
var ErrNoDatabase = Errorf(ErrUnavailable, "Yurt's database does not answer; try again in a moment")

// explaining gives a kind to those of PostgreSQL's errors that are no fault of Yurt's.
type explaining struct{ postgres.Dialector }

// Translate is called by GORM with every error.
func (d explaining) Translate(err error) error { return explain(d.Dialector.Translate(err)) }

// explain leaves out the driver's words, which name the database's host and user.
func explain(err error) error {
	var (
		refusal *pgconn.PgError
		connect *pgconn.ConnectError
		network *net.OpError
	)
	switch {
	case err == nil, errors.Is(err, context.Canceled):
		return err
	case errors.As(err, &connect), errors.As(err, &network),
		errors.Is(err, driver.ErrBadConn), errors.Is(err, io.ErrUnexpectedEOF), errors.Is(err, pgconn.ErrConnClosed):
		return ErrNoDatabase
	case !errors.As(err, &refusal):
		return err
	case strings.HasPrefix(refusal.Code, "57P"): // it shuts down, or starts
		return ErrNoDatabase
	case refusal.Code == "53100":
		return ErrDiskFull
	case refusal.Code == "22021":
		return Errorf(ErrInvalid, "text must be UTF-8, with no NUL character")
	}
	return err
}
