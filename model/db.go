// Package model owns the database: its records, every query, and the one way to
// change it. It knows nothing of Nomad, HTTP or who may do what.
package model

import (
	"context"
	"crypto/rand"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/google/uuid"
	lru "github.com/hashicorp/golang-lru/v2"
	"github.com/pressly/goose/v3"
	"gorm.io/driver/sqlite"
	"gorm.io/gorm"
	"gorm.io/gorm/logger"

	"github.com/yurt-spaces/yurt/migrations"
)

const readConnections = 8

// DB is an open, migrated database.
type DB struct {
	// Writers queue for one connection in Go, which is fairer and quicker than
	// SQLite's busy wait. Readers never wait for them.
	writer, readers *gorm.DB
	listeners       []func(Changed)
	file            string // SQLite's; empty on PostgreSQL
	visits          *lru.Cache[visit, struct{}]
}

// Open opens the SQLite file at path, creating and migrating it as needed.
func Open(ctx context.Context, path string) (*DB, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	// SQLite would make the file, and the journals that copy its mode, world-readable.
	file, err := os.OpenFile(path, os.O_CREATE|os.O_RDWR, 0o600)
	if err != nil {
		return nil, err
	}
	if err := file.Close(); err != nil {
		return nil, err
	}

	db := &DB{file: path}
	db.visits, _ = lru.New[visit, struct{}](rememberedVisits) // fails only for a size below 1
	if db.writer, err = connect(path, 1); err != nil {
		return nil, err
	}
	if err := followWrites(db.writer); err != nil {
		return nil, err
	}
	if db.readers, err = connect(path, readConnections); err != nil {
		return nil, err
	}
	if err := db.migrate(ctx); err != nil {
		db.Close()
		return nil, fmt.Errorf("migrating %s: %w", path, err)
	}
	return db, nil
}

func connect(path string, connections int) (*gorm.DB, error) {
	dsn := url.URL{Scheme: "file", Path: filepath.ToSlash(path),
		RawQuery: "_journal_mode=WAL&_synchronous=FULL&_foreign_keys=on&_busy_timeout=10000&_txlock=immediate"}
	db, err := gorm.Open(sqlite.Open(dsn.String()), &gorm.Config{
		Logger:                 logger.Discard,
		NowFunc:                Now,
		PrepareStmt:            connections > 1,
		SkipDefaultTransaction: true,
		TranslateError:         true,
	})
	if err != nil {
		return nil, fmt.Errorf("opening %s: %w", path, err)
	}
	pool, err := db.DB()
	if err != nil {
		return nil, err
	}
	pool.SetMaxOpenConns(connections)
	pool.SetMaxIdleConns(connections)
	return db, nil
}

func (db *DB) migrate(ctx context.Context) error {
	pool, err := db.writer.DB()
	if err != nil {
		return err
	}
	provider, err := goose.NewProvider(goose.DialectSQLite3, pool, migrations.Files)
	if err != nil {
		return err
	}
	if err := db.keepCopy(ctx, provider); err != nil {
		return err
	}
	if _, err := provider.Up(ctx); err != nil {
		return err
	}
	stored, known, err := provider.GetVersions(ctx)
	if err == nil && stored > known {
		return fmt.Errorf("a newer Yurt wrote this database (schema %d; this one knows %d)", stored, known)
	}
	return err
}

// Close releases the database's connections.
func (db *DB) Close() {
	for _, handle := range []*gorm.DB{db.readers, db.writer} {
		if pool, err := handle.DB(); err == nil {
			_ = pool.Close()
		}
	}
}

// Queries reads records, either on its own or inside a change.
type Queries struct{ db *gorm.DB }

// Read returns queries that see every committed change.
func (db *DB) Read(ctx context.Context) Queries {
	// Reads are short, and to be able to cancel one the driver starts a goroutine for each row.
	return Queries{db.readers.WithContext(context.WithoutCancel(ctx))}
}

// Now is the current time as it is stored: UTC, to PostgreSQL's precision.
func Now() time.Time { return time.Now().UTC().Truncate(time.Microsecond) }

// orderedID returns an ID that sorts after those made before it.
func orderedID() string { return uuid.Must(uuid.NewV7()).String() } // crypto/rand never fails

// IDLength is the length of every ID from NewID.
const IDLength = 16

// NewID returns a random ID that is safe in URLs, host names and Nomad's IDs.
func NewID() string { return strings.ToLower(rand.Text()[:IDLength]) }
