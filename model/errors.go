package model

import (
	"errors"
	"fmt"

	"gorm.io/gorm"
)

// The kinds of error that a caller can act on. Test for them with errors.Is.
var (
	ErrInvalid     = errors.New("invalid")
	ErrSignedOut   = errors.New("not signed in")
	ErrForbidden   = errors.New("forbidden")
	ErrNotFound    = errors.New("not found")
	ErrConflict    = errors.New("conflict")
	ErrTooMany     = errors.New("too many attempts")
	ErrUnavailable = errors.New("unavailable")
)

type kindError struct {
	kind    error
	message string
}

func (e kindError) Error() string { return e.message }
func (e kindError) Unwrap() error { return e.kind }

// Errorf returns an error of the given kind whose text is fit to show to a person.
func Errorf(kind error, format string, args ...any) error {
	return kindError{kind, fmt.Sprintf(format, args...)}
}

// MissingError is an ErrNotFound that tells what kind of thing was asked for.
type MissingError struct{ What, Name string }

func (e MissingError) Error() string { return fmt.Sprintf("there is no %s %.300q", e.What, e.Name) }
func (e MissingError) Unwrap() error { return ErrNotFound }

// NotFound is the answer both for what is missing and for what the asker may not see.
func NotFound(what, name string) error { return MissingError{what, name} }

// one returns the only record that query selects.
func one[T any](query *gorm.DB, what, name string) (*T, error) {
	var record T
	err := query.Take(&record).Error
	if errors.Is(err, gorm.ErrRecordNotFound) {
		return nil, NotFound(what, name)
	}
	if err != nil {
		return nil, err
	}
	return &record, nil
}

// all returns every record that query selects.
func all[T any](query *gorm.DB) ([]T, error) {
	var records []T
	if err := query.Find(&records).Error; err != nil {
		return nil, err // GORM leaves them without their parts if it is cancelled halfway
	}
	return records, nil
}

// conflict rewords the breach of a unique or foreign key, and passes other errors on.
func conflict(err error, format string, args ...any) error {
	if errors.Is(err, gorm.ErrDuplicatedKey) || errors.Is(err, gorm.ErrForeignKeyViolated) {
		return Errorf(ErrConflict, format, args...)
	}
	return err
}

// removed reports a delete that matched no row as not found.
func removed(result *gorm.DB, what, name string) error {
	if result.Error == nil && result.RowsAffected == 0 {
		return NotFound(what, name)
	}
	return result.Error
}
