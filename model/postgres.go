package model

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"net"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgtype"
	"github.com/jackc/pgx/v5/stdlib"
	"github.com/pressly/goose/v3"
	"gorm.io/driver/postgres"
	"gorm.io/gorm"

	"github.com/yurt-spaces/yurt/migrations"
)

const connectTimeout = 5 * time.Second

// The second halves of the advisory locks' keys. Those from firstServerID on are each held by one server.
const (
	writerLock = iota + 1
	leaderLock
	claimLock
	firstServerID
)

// shared is what it takes to use a database together with other processes.
type shared struct {
	config *pgx.ConnConfig
	// key is the first half of each lock's key. It keeps installations in different schemas apart.
	key   int32
	self  ServerID
	claim *pgx.Conn
}

// IsPostgres reports whether a location names a PostgreSQL database.
func IsPostgres(location string) bool {
	return strings.HasPrefix(location, "postgres://") || strings.HasPrefix(location, "postgresql://")
}

func (db *DB) openPostgres(ctx context.Context, url string) error {
	config, err := pgx.ParseConfig(url)
	if err != nil {
		// pgx quotes the URL, and cannot find the password to hide in a malformed one.
		return errors.New("the database's URL must look like postgres://USER:PASSWORD@HOST:PORT/NAME, with special characters percent-encoded, and name only files that exist")
	}
	config.ConnectTimeout = cmp.Or(config.ConnectTimeout, connectTimeout)
	config.RuntimeParams["application_name"] = cmp.Or(config.RuntimeParams["application_name"], "yurt")
	db.shared = &shared{config: config, self: ServerID(firstServerID + rand.Int32N(math.MaxInt32-firstServerID))}

	err = db.connect(func() gorm.Dialector {
		pool := stdlib.OpenDB(*config, stdlib.OptionAfterConnect(prepareConnection))
		return explaining{postgres.Dialector{Config: &postgres.Config{Conn: pool}}}
	})
	if err == nil {
		err = db.readers.WithContext(ctx).Connection(db.migrateInTurn)
	}
	if err != nil {
		return fmt.Errorf("opening the PostgreSQL database %q: %w", config.Database, err)
	}
	return nil
}

func prepareConnection(ctx context.Context, conn *pgx.Conn) error {
	conn.TypeMap().RegisterType(&pgtype.Type{
		Name: "timestamptz", OID: pgtype.TimestamptzOID, Codec: &pgtype.TimestamptzCodec{ScanLocation: time.UTC},
	})
	// A server that freezes in a transaction must not hold up the others for good.
	_, err := conn.Exec(ctx, "SET idle_in_transaction_session_timeout = '15s'")
	return err
}

// migrateInTurn lets servers start together, and has those that run hold their writes meanwhile.
func (db *DB) migrateInTurn(session *gorm.DB) error {
	if err := session.Raw("SELECT hashtext('yurt ' || current_schema())").Scan(&db.shared.key).Error; err != nil {
		return err
	}
	if err := session.Exec("SELECT pg_advisory_lock(?, ?)", db.shared.key, writerLock).Error; err != nil {
		return err
	}
	err := db.migrate(session.Statement.Context, goose.DialectPostgres, migrations.ForPostgres())
	return errors.Join(err, session.Exec("SELECT pg_advisory_unlock(?, ?)", db.shared.key, writerLock).Error)
}

// takeTurn makes writers wait for each other, as they do on SQLite. So a check and a write in one change cannot race.
func (s *shared) takeTurn(tx *gorm.DB) error {
	if s == nil {
		return nil
	}
	return tx.Exec("SELECT pg_advisory_xact_lock(?, ?)", s.key, writerLock).Error
}

// snapshot is the same twice only if nothing was committed in between, by any process.
func (db *DB) snapshot(ctx context.Context) (snapshot string, err error) {
	if db.shared != nil {
		err = poolOf(db.readers).QueryRowContext(ctx, "SELECT pg_current_snapshot()::text").Scan(&snapshot)
	}
	return snapshot, explain(err)
}

// Claim admits a server to a shared database, until Close. With alone, it admits no other.
// It returns the address of this machine that the database is reached from.
func (db *DB) Claim(ctx context.Context, alone bool) (own net.IP, err error) {
	if db.shared.claim, err = pgx.ConnectConfig(ctx, db.shared.config); err != nil {
		return nil, err
	}
	lock := "pg_advisory_lock_shared"
	if alone {
		lock = "pg_advisory_lock"
	}
	// The wait is for the lock of a server that has just been killed.
	_, err = db.shared.claim.Exec(ctx, fmt.Sprintf("SET lock_timeout = '2s'; SELECT %s(%d, %d)", lock, db.shared.key, claimLock))
	if refusal, ok := errors.AsType[*pgconn.PgError](err); ok && refusal.Code == "55P03" {
		return nil, errors.New("local mode has a Nomad of its own, so it cannot share a database with another server")
	}
	if address, overTCP := db.shared.claim.PgConn().Conn().LocalAddr().(*net.TCPAddr); overTCP {
		return address.IP, err
	}
	return net.IPv4(127, 0, 0, 1), err
}
