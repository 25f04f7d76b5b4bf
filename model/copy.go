package model

import (
	"context"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"net/url"
	"path/filepath"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/jackc/pgx/v5"
	"gorm.io/driver/postgres"
	"gorm.io/driver/sqlite"
	"gorm.io/gorm"
	"gorm.io/gorm/clause"
	"gorm.io/gorm/logger"
)

// Few enough rows that those of the widest table stay within one statement's 32766 values.
const rowsPerInsert = 200

// uncopiedTables are filled by migrations, or say only what is going on at this moment.
var uncopiedTables = []string{"goose_db_version", "sqlite_sequence", "pending_logins"}

// withDatabase connects to a database as it is: unlike Open, it neither creates nor migrates one.
// On SQLite its transactions hold up no writer until they write, and references go unchecked.
func withDatabase(ctx context.Context, location string, use func(*gorm.DB) error) error {
	dialector := postgres.Open(location)
	if !IsPostgres(location) {
		file, err := filepath.Abs(location)
		if err != nil {
			return err
		}
		dsn := url.URL{Scheme: "file", Path: filepath.ToSlash(file), RawQuery: "mode=rw&_synchronous=FULL&_busy_timeout=10000"}
		dialector = sqlite.Open(dsn.String())
	} else if _, err := pgx.ParseConfig(location); err != nil {
		_, err = Open(ctx, location) // it says what is wrong without quoting the password
		return err
	}
	db, err := gorm.Open(dialector, &gorm.Config{Logger: logger.Discard})
	if err != nil {
		return err
	}
	return errors.Join(use(db.WithContext(ctx)), poolOf(db).Close())
}

func onPostgres(db *gorm.DB) bool { return db.Name() == "postgres" }

// lastingTables asks the database, so that a table which a migration adds is copied too.
func lastingTables(db *gorm.DB) ([]string, error) {
	tables, err := db.Migrator().GetTables()
	return slices.DeleteFunc(tables, func(table string) bool { return slices.Contains(uncopiedTables, table) }), err
}

func requireNoRows(db *gorm.DB) error {
	tables, err := lastingTables(db)
	if err != nil {
		return err
	}
	for _, table := range tables {
		var filled bool
		if err := db.Raw("SELECT EXISTS (SELECT 1 FROM ?)", clause.Table{Name: table}).Scan(&filled).Error; err != nil {
			return err
		}
		if filled {
			return fmt.Errorf("the target database is not empty: its table %s has rows; create a new one for this", table)
		}
	}
	return nil
}

// copyTables fills an empty database from one of the same schema, wholly or not at all. It returns the number of rows.
func copyTables(from, to *gorm.DB) (rows int, err error) {
	err = to.Transaction(func(to *gorm.DB) error {
		tables, err := lastingTables(to)
		if err != nil {
			return err
		}
		return inAnyOrder(to, tables, func() error {
			if err := requireNoRows(to); err != nil {
				return err
			}
			for _, table := range tables {
				copied, err := copyTable(from, to, table)
				if err != nil {
					return fmt.Errorf("copying table %s: %w", table, err)
				}
				rows += copied
			}
			return nil
		})
	})
	return rows, err
}

// inAnyOrder has PostgreSQL keep others out, and check references only after fill.
// No order of tables would do, since rows refer to others of their own table too.
func inAnyOrder(tx *gorm.DB, tables []string, fill func() error) error {
	if !onPostgres(tx) {
		return fill()
	}
	var alter []string
	err := tx.Raw(`SELECT format('ALTER TABLE %s ALTER CONSTRAINT %I', conrelid::regclass, conname) FROM pg_constraint
		WHERE contype = 'f' AND NOT condeferrable AND conrelid::regclass::text IN ?`, tables).Scan(&alter).Error
	if err != nil {
		return err
	}
	each := func(mode string) string { return strings.Join(alter, mode+";") + mode }
	if err := tx.Exec("LOCK TABLE settings;" + each(" DEFERRABLE INITIALLY DEFERRED")).Error; err != nil {
		return err
	}
	if err := fill(); err != nil {
		return err
	}
	return tx.Exec("SET CONSTRAINTS ALL IMMEDIATE;" + each(" NOT DEFERRABLE")).Error
}

// copyTable reads back what it wrote, since either database may convert a value without a word.
func copyTable(from, to *gorm.DB, table string) (rows int, err error) {
	types, err := to.Migrator().ColumnTypes(table)
	if err != nil {
		return 0, err
	}
	columns := make([]clause.Column, len(types))
	for i, column := range types {
		columns[i].Name = column.Name()
	}
	sent, err := readTable(from, table, columns, func(batch [][]any) error { return insert(to, table, columns, batch) })
	if err != nil {
		return 0, err
	}
	stored, err := readTable(to, table, columns, func([][]any) error { return nil })
	if err == nil && stored != sent {
		err = fmt.Errorf("the %d rows that were stored differ from the %d that were read", stored.rows, sent.rows)
	}
	return sent.rows, err
}

func insert(to *gorm.DB, table string, columns []clause.Column, batch [][]any) error {
	if len(batch) == 0 {
		return nil
	}
	arguments := []any{clause.Table{Name: table}, columns}
	for _, values := range batch {
		if at := slices.IndexFunc(values, unfitForPostgres); at >= 0 && onPostgres(to) {
			key := slices.IndexFunc(values, func(value any) bool { return value != nil })
			return fmt.Errorf("where %s is %q, column %s holds a NUL or is not UTF-8, and PostgreSQL cannot store that",
				columns[key].Name, values[key], columns[at].Name)
		}
		arguments = append(arguments, values)
	}
	return to.Exec("INSERT INTO ? (?) VALUES ?"+strings.Repeat(", ?", len(batch)-1), arguments...).Error
}

func unfitForPostgres(value any) bool {
	text, _ := value.(string)
	return strings.ContainsRune(text, 0) || !utf8.ValidString(text)
}

// A tally is the same for the same rows, in any order and on either database.
type tally struct {
	rows int
	sum  uint64
}

func (t *tally) add(values []any) {
	digest := sha256.New()
	for _, value := range values {
		if blob, ok := value.([]byte); ok {
			value = sha256.Sum256(blob) // it may be megabytes long
		}
		fmt.Fprintf(digest, "%#v,", value)
	}
	t.rows, t.sum = t.rows+1, t.sum+binary.BigEndian.Uint64(digest.Sum(nil))
}

func readTable(db *gorm.DB, table string, columns []clause.Column, take func(batch [][]any) error) (read tally, err error) {
	rows, err := db.Table(table).Clauses(clause.Select{Columns: columns}).Rows()
	if err != nil {
		return read, err
	}
	defer rows.Close()
	var batch [][]any
	for rows.Next() {
		values, targets := make([]any, len(columns)), make([]any, len(columns))
		for i := range values {
			targets[i] = &values[i]
		}
		if err := rows.Scan(targets...); err != nil {
			return read, err
		}
		for i, value := range values {
			if moment, ok := value.(time.Time); ok {
				values[i] = moment.UTC().Truncate(time.Microsecond)
			}
		}
		read.add(values)
		if batch = append(batch, values); len(batch) == rowsPerInsert {
			if err := take(batch); err != nil {
				return read, err
			}
			batch = nil
		}
	}
	if err := rows.Err(); err != nil {
		return read, err
	}
	return read, take(batch)
}
