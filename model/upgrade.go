package model

import (
	"context"

	"github.com/pressly/goose/v3"
)

func (db *DB) keepCopy(context.Context, *goose.Provider) error { return nil }
