-- +goose Up
CREATE TABLE templates (
    id             TEXT PRIMARY KEY,
    name           TEXT NOT NULL UNIQUE,
    published      INTEGER NOT NULL,
    deprecated     TEXT NOT NULL,
    accepted_risks TEXT,
    secret_grants  TEXT,
    created_at     TIMESTAMP NOT NULL,
    updated_at     TIMESTAMP NOT NULL
);

CREATE TABLE template_versions (
    id          TEXT PRIMARY KEY,
    template_id TEXT NOT NULL REFERENCES templates (id) ON DELETE CASCADE,
    number      INTEGER NOT NULL,
    files       TEXT NOT NULL,
    digest      TEXT NOT NULL,
    author      TEXT NOT NULL,
    message     TEXT NOT NULL,
    draft       BOOLEAN NOT NULL,
    vouched     BOOLEAN NOT NULL,
    risks       TEXT,
    created_at  TIMESTAMP NOT NULL,
    UNIQUE (template_id, number)
);

CREATE TABLE globals (
    template_id TEXT REFERENCES templates (id) ON DELETE CASCADE,
    name        TEXT NOT NULL,
    value       TEXT NOT NULL
);
CREATE UNIQUE INDEX globals_name ON globals (coalesce(template_id, ''), name);

CREATE TABLE secrets (
    user_id    TEXT REFERENCES users (id) ON DELETE CASCADE,
    name       TEXT NOT NULL,
    sealed     TEXT NOT NULL,
    updated_at TIMESTAMP NOT NULL
);
CREATE UNIQUE INDEX secrets_name ON secrets (coalesce(user_id, ''), name);
