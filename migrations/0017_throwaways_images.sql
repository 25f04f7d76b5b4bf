-- +goose Up
-- A row is older than its space and outlives it, so space_id refers to nothing.
CREATE TABLE throwaways (
    id              TEXT PRIMARY KEY,
    user_id         TEXT NOT NULL REFERENCES users (id) ON DELETE CASCADE,
    space_id        TEXT NOT NULL,
    volume_ids      TEXT,
    keep_on_failure BOOLEAN NOT NULL,
    deadline        TIMESTAMP NOT NULL,
    holder          TEXT NOT NULL,
    held_until      TIMESTAMP NOT NULL,
    ending          TEXT NOT NULL,
    kept            BOOLEAN NOT NULL,
    updated_at      TIMESTAMP NOT NULL
);
CREATE INDEX throwaways_by_space ON throwaways (space_id);
CREATE INDEX throwaways_by_ending ON throwaways (ending);

-- A row outlives its template until the job that holds the images is gone.
CREATE TABLE image_pulls (
    template_id  TEXT PRIMARY KEY,
    namespace    TEXT NOT NULL,
    attempt      INTEGER NOT NULL,
    released     BOOLEAN NOT NULL,
    secret_paths TEXT,
    trouble      TEXT NOT NULL
);
