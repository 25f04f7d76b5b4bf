package model

import (
	"context"
	"encoding/json"
	"errors"
	"reflect"
	"slices"
	"strings"

	"gorm.io/gorm"
	"gorm.io/gorm/schema"
)

// A row is a record of any table, by column. A nil one does not exist.
type row = map[string]any

// A trail notes how each row stood before a transaction first wrote it. Comparing that with
// how it stands at the end gives the net change, however many statements made it.
// It sees every write of a record, but not hand-written SQL or what a foreign key cascades to.
type trail struct {
	writes   []write
	seen     map[string]bool
	webhooks *[]Webhook // read once, when first needed
}

type write struct {
	table              string
	key, before, after row
}

type txKey struct{}

// followWrites has every statement of a Change leave a trail, so that no caller can forget to.
func followWrites(writer *gorm.DB) error {
	const name = "yurt:trail"
	callbacks := writer.Callback()
	return errors.Join(
		callbacks.Create().Before("gorm:create").Register(name, follow(givenKeys)),
		callbacks.Update().Before("gorm:update").Register(name, follow(matchedKeys)),
		callbacks.Delete().Before("gorm:delete").Register(name, follow(matchedKeys)))
}

func follow(keysOf func(*Tx, *gorm.Statement) ([]row, error)) func(*gorm.DB) {
	return func(db *gorm.DB) {
		tx, changing := db.Statement.Context.Value(txKey{}).(*Tx)
		if !changing || db.Error != nil || db.Statement.Schema == nil {
			return
		}
		wanted, err := tx.follows(db.Statement.Table)
		var keys []row
		if wanted {
			keys, err = keysOf(tx, db.Statement)
		}
		for _, key := range keys {
			err = errors.Join(err, tx.remember(db.Statement.Table, key))
		}
		_ = db.AddError(err) // it returns its argument
	}
}

func (tx *Tx) observing() bool { return tx.Actor.Role == "" && tx.Actor.Name == Observer.Name }

// follows reports whether anyone will hear of this change's writes to a table.
func (tx *Tx) follows(table string) (bool, error) {
	if !tx.observing() {
		return !slices.Contains(bookkeepingTables, table), nil
	}
	if table != "spaces" {
		return false, nil
	}
	webhooks, err := tx.subscribers()
	return len(webhooks) > 0, err
}

func (tx *Tx) remember(table string, key row) error {
	identity, err := json.Marshal([]any{table, key})
	if err != nil || tx.trail.seen[string(identity)] {
		return err
	}
	if tx.trail.seen == nil {
		tx.trail.seen = map[string]bool{}
	}
	tx.trail.seen[string(identity)] = true
	before, err := tx.row(table, key)
	tx.trail.writes = append(tx.trail.writes, write{table: table, key: key, before: before})
	return err
}

func (q Queries) row(table string, key row) (row, error) {
	rows, err := all[row](q.db.Table(table).Where(key).Limit(1))
	if len(rows) == 0 {
		return nil, err
	}
	return rows[0], err
}

// keyFields are those that tell a table's rows apart: its primary key, or else its references and its names.
func keyFields(table *schema.Schema) []*schema.Field {
	if len(table.PrimaryFields) > 0 {
		return table.PrimaryFields
	}
	return slices.DeleteFunc(slices.Clone(table.Fields), func(field *schema.Field) bool {
		return !strings.HasSuffix(field.DBName, "name") && !strings.HasSuffix(field.DBName, "_id")
	})
}

func keyOf(ctx context.Context, table *schema.Schema, record reflect.Value) row {
	key := row{}
	for _, field := range keyFields(table) {
		key[field.DBName], _ = field.ValueOf(ctx, record)
	}
	return key
}

// givenKeys returns the keys of the records that a statement was handed.
func givenKeys(_ *Tx, statement *gorm.Statement) (keys []row, _ error) {
	records := statement.ReflectValue
	if records.Kind() != reflect.Slice {
		return []row{keyOf(statement.Context, statement.Schema, records)}, nil
	}
	for _, record := range records.Seq2() {
		keys = append(keys, keyOf(statement.Context, statement.Schema, record))
	}
	return keys, nil
}

// matchedKeys returns the keys of the rows that an update or a delete is about to change.
func matchedKeys(tx *Tx, statement *gorm.Statement) ([]row, error) {
	where, conditional := statement.Clauses["WHERE"]
	if !conditional || hasKey(statement) {
		return givenKeys(tx, statement)
	}
	matched := reflect.New(reflect.SliceOf(statement.Schema.ModelType))
	found := tx.db.Table(statement.Table).Clauses(where.Expression).Find(matched.Interface())
	if found.Error != nil {
		return nil, found.Error
	}
	return givenKeys(tx, found.Statement)
}

// hasKey reports whether a statement's record names its one row.
func hasKey(statement *gorm.Statement) bool {
	fields := statement.Schema.PrimaryFields
	return statement.ReflectValue.Kind() == reflect.Struct && len(fields) > 0 && !slices.ContainsFunc(fields, func(field *schema.Field) bool {
		_, zero := field.ValueOf(statement.Context, statement.ReflectValue)
		return zero
	})
}

// account turns the trail into audit entries and webhook deliveries.
func (tx *Tx) account() (err error) {
	names := &namer{tx: tx}
	for _, w := range tx.trail.writes {
		if w.after, err = tx.row(w.table, w.key); err != nil {
			return err
		}
		if entry := names.entry(w); entry != nil && !tx.observing() {
			err = tx.addEntry(entry)
		}
		if state, moved := names.spaceState(w); moved {
			err = errors.Join(err, tx.publish("space."+state.State, state))
		}
		if err := errors.Join(err, names.err); err != nil {
			return err
		}
	}
	return nil
}

// offRecord returns a handle whose writes reach neither the audit log nor webhooks.
func offRecord(db *gorm.DB) *gorm.DB {
	return db.WithContext(context.WithValue(db.Statement.Context, txKey{}, nil))
}

// OffRecord runs writes that are nobody's doing, and so reach neither the audit log nor webhooks.
func (tx *Tx) OffRecord(writes func() error) error {
	defer func(db *gorm.DB) { tx.db = db }(tx.db)
	tx.db = offRecord(tx.db)
	return writes()
}

func (tx *Tx) recordAsNew(table string, key row) {
	tx.trail.writes = append(tx.trail.writes, write{table: table, key: key})
}
