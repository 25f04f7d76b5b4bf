package model

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/natefinch/atomic"
	"github.com/pressly/goose/v3"
	"gorm.io/gorm"

	"github.com/yurt-spaces/yurt/migrations"
)

// Export copies the database at a location, as it is at one moment, into a new SQLite file, if check
// accepts it. It holds up no server and migrates nothing, so the release that runs can read the copy.
func Export(ctx context.Context, location, file string, check func(Queries) error) (rows int, err error) {
	if !IsPostgres(location) {
		if err := refuseMoved(location); err != nil {
			return 0, err
		}
	}
	err = atOneMoment(ctx, location, func(from *gorm.DB) error {
		schema, err := schemaOf(from)
		if err != nil {
			return err
		}
		if err := errors.Join(check(Queries{from}), os.WriteFile(file, nil, 0o600)); err != nil {
			return err
		}
		return withDatabase(ctx, file, func(to *gorm.DB) (err error) {
			if err := migrateTo(to, schema); err != nil {
				return err
			}
			rows, err = copyTables(from, to)
			return err
		})
	})
	return rows, err
}

func atOneMoment(ctx context.Context, location string, read func(*gorm.DB) error) error {
	return withDatabase(ctx, location, func(db *gorm.DB) error {
		return db.Transaction(read, &sql.TxOptions{Isolation: sql.LevelRepeatableRead, ReadOnly: true})
	})
}

// RequireCurrent refuses a database that Open would migrate, which only a server should: an older one may still run.
func RequireCurrent(ctx context.Context, location string) error {
	return withDatabase(ctx, location, func(db *gorm.DB) error {
		stored, err := schemaOf(db)
		if err == nil && stored < migrations.Latest() {
			return errors.New("an older Yurt wrote this database; start this release's server, which upgrades it, and try again")
		}
		return err
	})
}

// ErrNoInstallation says that no server has used a database.
var ErrNoInstallation = errors.New("the database holds no Yurt installation")

func schemaOf(db *gorm.DB) (schema int64, err error) {
	tables, err := db.Migrator().GetTables()
	if err == nil && !slices.Contains(tables, "goose_db_version") {
		err = ErrNoInstallation
	}
	if err == nil {
		err = db.Raw("SELECT max(version_id) FROM goose_db_version").Scan(&schema).Error
	}
	return schema, err
}

func migrateTo(file *gorm.DB, schema int64) error {
	provider, err := goose.NewProvider(goose.DialectSQLite3, poolOf(file), migrations.Files)
	if err != nil {
		return err
	}
	if err := refuseNewer(schema); err != nil {
		return err
	}
	_, err = provider.UpTo(file.Statement.Context, schema)
	return err
}

// RequireInstallation refuses a database that no server has used, and writes nothing to it.
func RequireInstallation(ctx context.Context, location string) error {
	return withDatabase(ctx, location, func(db *gorm.DB) error {
		_, err := schemaOf(db)
		return err
	})
}

// RequireEmpty refuses a database that holds any row, Yurt's or not, and writes nothing to it.
func RequireEmpty(ctx context.Context, url string) error {
	return withDatabase(ctx, url, requireNoRows)
}

// Import fills an empty PostgreSQL database from an SQLite file that Open has migrated.
func Import(ctx context.Context, file, url string) (rows int, err error) {
	if err := RequireEmpty(ctx, url); err != nil {
		return 0, err
	}
	migrated, err := Open(ctx, url)
	if err != nil {
		return 0, err
	}
	migrated.Close()
	err = atOneMoment(ctx, file, func(from *gorm.DB) error {
		return withDatabase(ctx, url, func(to *gorm.DB) (err error) {
			rows, err = copyTables(from, to)
			return err
		})
	})
	return rows, err
}

// Move is Import after which the file can no longer be opened: a server on it would undo the work of those on PostgreSQL.
func Move(ctx context.Context, file, url string) (rows int, err error) {
	migrated, err := Open(ctx, file)
	if err != nil {
		return 0, err
	}
	migrated.Close()
	// The mark comes first, so that no crash leaves both databases in use.
	note := strings.NewReader("This installation has moved to PostgreSQL. While this file exists, Yurt refuses the SQLite file beside it.\n")
	if err := atomic.WriteFile(movedMark(file), note); err != nil {
		return 0, err
	}
	if rows, err = Import(ctx, file, url); err != nil {
		return 0, errors.Join(err, os.Remove(movedMark(file)))
	}
	return rows, nil
}

func movedMark(file string) string { return file + ".moved" }

func refuseMoved(file string) error {
	_, err := os.Stat(movedMark(file))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return err
	}
	return fmt.Errorf("this installation has moved to PostgreSQL: name it with --database or YURT_DATABASE. "+
		"If the move did not finish, remove %s to use SQLite again", movedMark(file))
}
