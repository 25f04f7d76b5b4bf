-- +goose Up
-- `yurt login` may begin on one server, be approved on a second and end on a third.
CREATE TABLE pending_logins (
    code        TEXT PRIMARY KEY,
    name        TEXT NOT NULL,
    address     TEXT NOT NULL,
    secret_hash TEXT NOT NULL,
    approver_id TEXT REFERENCES tokens (id) ON DELETE CASCADE,
    expires_at  TIMESTAMP NOT NULL
);
CREATE INDEX pending_logins_expiry ON pending_logins (expires_at);
