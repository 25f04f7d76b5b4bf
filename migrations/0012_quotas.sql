-- +goose Up
-- The holder is the ID of the user or the group, or empty for the default.
CREATE TABLE quota_rules (
    holder   TEXT PRIMARY KEY,
    user_id  TEXT REFERENCES users (id) ON DELETE CASCADE,
    group_id TEXT REFERENCES groups (id) ON DELETE CASCADE,
    limits   TEXT NOT NULL
);

CREATE TABLE reservations (
    space_id    TEXT PRIMARY KEY REFERENCES spaces (id) ON DELETE CASCADE,
    next_cpu    BIGINT NOT NULL,
    next_memory BIGINT NOT NULL,
    held        BOOLEAN NOT NULL,
    held_cpu    BIGINT NOT NULL,
    held_memory BIGINT NOT NULL
);

-- No reference to spaces: a late retry must not make a deleted space again.
CREATE TABLE create_keys (
    user_id    TEXT NOT NULL REFERENCES users (id) ON DELETE CASCADE,
    name       TEXT NOT NULL,
    digest     TEXT NOT NULL,
    space_id   TEXT NOT NULL,
    expires_at TIMESTAMP NOT NULL,
    PRIMARY KEY (user_id, name)
);
CREATE INDEX create_keys_expiry ON create_keys (expires_at);
