-- +goose Up
CREATE TABLE rollouts (
    id           TEXT PRIMARY KEY,
    kind         TEXT NOT NULL,
    selection    TEXT NOT NULL,
    at_once      INTEGER NOT NULL,
    max_failures INTEGER NOT NULL,
    forgiven     INTEGER NOT NULL,
    state        TEXT NOT NULL,
    reason       TEXT NOT NULL,
    admin_id     TEXT NOT NULL,
    admin_name   TEXT NOT NULL,
    created_at   TIMESTAMP NOT NULL
);

-- No key to spaces: a rollout's record outlives them.
CREATE TABLE rollout_steps (
    rollout_id   TEXT NOT NULL REFERENCES rollouts (id) ON DELETE CASCADE,
    space_id     TEXT NOT NULL,
    space_name   TEXT NOT NULL,
    from_version INTEGER NOT NULL,
    to_version   INTEGER NOT NULL,
    detaches     TEXT,
    state        TEXT NOT NULL,
    requested    BOOLEAN NOT NULL,
    detail       TEXT NOT NULL,
    PRIMARY KEY (rollout_id, space_id)
);
CREATE INDEX rollout_steps_state ON rollout_steps (state, rollout_id, space_name);
-- A form that is sent twice must not restart a space twice.
CREATE UNIQUE INDEX rollout_steps_open ON rollout_steps (space_id) WHERE state IN ('waiting', 'working');

CREATE TABLE tombstones (
    space_id     TEXT PRIMARY KEY,
    namespace    TEXT NOT NULL,
    secret_paths TEXT,
    created_at   TIMESTAMP NOT NULL
);
CREATE INDEX tombstones_age ON tombstones (created_at);

CREATE TABLE write_offs (
    space_id TEXT NOT NULL,
    alloc_id TEXT NOT NULL,
    PRIMARY KEY (space_id, alloc_id)
);

CREATE TABLE registrations (
    volume_id TEXT PRIMARY KEY REFERENCES volumes (id) ON DELETE CASCADE,
    json      TEXT NOT NULL
);
