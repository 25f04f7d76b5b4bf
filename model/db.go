// Package model owns the database: its records, every query, and the one way to
// change it. It knows nothing of Nomad, HTTP or who may do what.
package model

import (
	"context"
	"crypto/rand"
	"database/sql"
	"fmt"
	"io/fs"
	"strings"
	"time"

	"github.com/google/uuid"
	lru "github.com/hashicorp/golang-lru/v2"
	"github.com/pressly/goose/v3"
	"gorm.io/gorm"
	"gorm.io/gorm/logger"

	"github.com/yurt-spaces/yurt/migrations"
)

const readConnections = 8

// DB is an open, migrated database.
type DB struct {
	// Writers queue for one connection in Go, which is fairer and quicker than
	// waiting in the database. Readers never wait for them.
	writer, readers *gorm.DB
	file            string  // SQLite's; empty on PostgreSQL
	shared          *shared // nil on SQLite
	listeners       []func(Changed)
	visits          *lru.Cache[visit, struct{}]
}

// Open opens a postgres:// URL, or else the SQLite file at a path, and migrates it as needed.
func Open(ctx context.Context, location string) (*DB, error) {
	db := &DB{}
	db.visits, _ = lru.New[visit, struct{}](rememberedVisits) // fails only for a size below 1
	open := db.openSQLite
	if IsPostgres(location) {
		open = db.openPostgres
	}
	if err := open(ctx, location); err != nil {
		db.Close()
		return nil, err
	}
	return db, nil
}

// connect makes the writer and the readers, each from a dialector of its own.
func (db *DB) connect(dialector func() gorm.Dialector) error {
	for handle, connections := range map[**gorm.DB]int{&db.writer: 1, &db.readers: readConnections} {
		opened, err := gorm.Open(dialector(), &gorm.Config{
			Logger:                 logger.Discard,
			NowFunc:                Now,
			PrepareStmt:            connections > 1 && db.shared == nil, // pgx prepares for itself
			PrepareStmtMaxSize:     512,                                 // each length of an IN list is another statement
			SkipDefaultTransaction: true,
			TranslateError:         true,
		})
		if err != nil {
			return err
		}
		*handle = opened
		poolOf(opened).SetMaxOpenConns(connections)
		poolOf(opened).SetMaxIdleConns(connections)
	}
	return followWrites(db.writer)
}

func poolOf(handle *gorm.DB) *sql.DB {
	pool, _ := handle.DB() // fails only for a pool that is not database/sql's
	return pool
}

func (db *DB) migrate(ctx context.Context, dialect goose.Dialect, files fs.FS) error {
	provider, err := goose.NewProvider(dialect, poolOf(db.writer), files)
	if err != nil {
		return err
	}
	stored, err := provider.GetDBVersion(ctx)
	if err != nil {
		return err
	}
	if err := refuseNewer(stored); err != nil {
		return err
	}
	if err := db.keepCopy(ctx, provider); err != nil {
		return err
	}
	_, err = provider.Up(ctx)
	return err
}

func refuseNewer(schema int64) error {
	if known := migrations.Latest(); schema > known {
		return fmt.Errorf("%w wrote this database (schema %d; this one knows %d)", errNewer, schema, known)
	}
	return nil
}

// Close releases the database's connections.
func (db *DB) Close() {
	for _, handle := range []*gorm.DB{db.readers, db.writer} {
		if handle != nil {
			_ = poolOf(handle).Close()
		}
	}
}

// Queries reads records, either on its own or inside a change.
type Queries struct{ db *gorm.DB }

// Read returns queries that see every committed change.
func (db *DB) Read(ctx context.Context) Queries {
	if db.shared == nil {
		// SQLite's reads are short, and to be able to cancel one its driver starts a goroutine for each row.
		ctx = context.WithoutCancel(ctx)
	}
	return Queries{db.readers.WithContext(ctx)}
}

// Now is the current time as it is stored: UTC, to PostgreSQL's precision.
func Now() time.Time { return time.Now().UTC().Truncate(time.Microsecond) }

// orderedID returns an ID that sorts after those made before it.
func orderedID() string { return uuid.Must(uuid.NewV7()).String() } // crypto/rand never fails

// IDLength is the length of every ID from NewID.
const IDLength = 16

// NewID returns a random ID that is safe in URLs, host names and Nomad's IDs.
func NewID() string { return strings.ToLower(rand.Text()[:IDLength]) }
