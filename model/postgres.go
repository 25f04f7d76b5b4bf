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
	"github.com/jackc/pgx/v5/pgtype"
	"github.com/jackc/pgx/v5/stdlib"
	"github.com/pressly/goose/v3"
	"gorm.io/driver/postgres"
	"gorm.io/gorm"

	"github.com/yurt-spaces/yurt/migrations"
)

const (
	connectTimeout = 5 * time.Second
	// A connection whose other end has vanished, as in a failover, ends after this long and not TCP's quarter of an hour.
	silenceLimit = 10 * time.Second
)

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
	alone bool // this server admits no other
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
	config.DialFunc = (&net.Dialer{
		Timeout: config.ConnectTimeout, Control: limitSilence,
		KeepAliveConfig: net.KeepAliveConfig{Enable: true, Idle: silenceLimit / 2, Interval: time.Second, Count: 5},
	}).DialContext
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
	session = session.Session(&gorm.Session{}) // or the error of one statement would stick to all that follow
	if err := session.Raw("SELECT hashtext('yurt ' || current_schema())").Scan(&db.shared.key).Error; err != nil {
		return err
	}
	// With nothing to migrate, a process that freezes here must not hold up the others.
	var stored int64
	if session.Raw("SELECT max(version_id) FROM goose_db_version").Scan(&stored).Error == nil && stored == migrations.Latest() {
		return nil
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
