-- +goose Up
ALTER TABLE users ADD COLUMN suspended BOOLEAN NOT NULL DEFAULT FALSE;
ALTER TABLE users ADD COLUMN service BOOLEAN NOT NULL DEFAULT FALSE;

ALTER TABLE tokens ADD COLUMN scopes TEXT;
ALTER TABLE tokens ADD COLUMN address TEXT NOT NULL DEFAULT '';
ALTER TABLE tokens ADD COLUMN browser TEXT NOT NULL DEFAULT '';
ALTER TABLE tokens ADD COLUMN last_used_at TIMESTAMP;

CREATE TABLE authenticators (
    user_id       TEXT PRIMARY KEY REFERENCES users (id) ON DELETE CASCADE,
    salt_secret   TEXT NOT NULL,
    confirmed     BOOLEAN NOT NULL,
    last_step     BIGINT NOT NULL,
    recovery_hash TEXT
);
