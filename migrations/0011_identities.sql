-- +goose Up
CREATE TABLE identities (
    user_id        TEXT PRIMARY KEY REFERENCES users (id) ON DELETE CASCADE,
    issuer         TEXT NOT NULL,
    subject        TEXT NOT NULL,
    refresh_sealed TEXT NOT NULL,
    confirmed_at   TIMESTAMP NOT NULL,
    lapsed         BOOLEAN NOT NULL,
    UNIQUE (issuer, subject)
);
