-- +goose Up
-- A job names its agent by checksum, and any server may be asked for it, releases later.
CREATE TABLE agent_archives (
    sha256     TEXT PRIMARY KEY,
    gzipped    BYTEA NOT NULL,
    offered_at TIMESTAMP NOT NULL
);
