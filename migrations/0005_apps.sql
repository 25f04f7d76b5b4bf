-- +goose Up
-- A credential for an app goes with the session that asked for it.
ALTER TABLE tokens ADD COLUMN parent_id TEXT REFERENCES tokens (id) ON DELETE CASCADE;
CREATE INDEX tokens_parent ON tokens (parent_id);

-- A share counts only for the run that it was made in.
CREATE TABLE shares (
    space_id TEXT NOT NULL REFERENCES spaces (id) ON DELETE CASCADE,
    port     INTEGER NOT NULL,
    run      INTEGER NOT NULL,
    audience TEXT NOT NULL,
    PRIMARY KEY (space_id, port)
);
