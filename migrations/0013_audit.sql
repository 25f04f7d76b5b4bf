-- +goose Up
-- No foreign keys: an entry outlives what it is about, under the names of its time.
CREATE TABLE audit_entries (
    id         TEXT PRIMARY KEY,
    actor      TEXT NOT NULL,
    actor_id   TEXT NOT NULL,
    token_id   TEXT NOT NULL,
    address    TEXT NOT NULL,
    action     TEXT NOT NULL,
    subject    TEXT NOT NULL,
    subject_id TEXT NOT NULL,
    changes    TEXT,
    created_at TIMESTAMP NOT NULL
);
CREATE INDEX audit_entries_actor ON audit_entries (actor, id);
CREATE INDEX audit_entries_age ON audit_entries (created_at);
