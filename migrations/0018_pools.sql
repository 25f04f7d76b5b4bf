-- +goose Up
-- Spaces that exist already are past the point where a prepare script runs.
ALTER TABLE spaces ADD COLUMN prepared BOOLEAN NOT NULL DEFAULT TRUE;

CREATE TABLE pools (
    template_id TEXT NOT NULL REFERENCES templates (id) ON DELETE CASCADE,
    preset      TEXT NOT NULL,
    size        INTEGER NOT NULL,
    setback     TEXT,
    PRIMARY KEY (template_id, preset)
);

-- No key to pools: a pool's spaces are removed after it.
CREATE TABLE warm_spaces (
    space_id    TEXT PRIMARY KEY REFERENCES spaces (id) ON DELETE CASCADE,
    template_id TEXT NOT NULL,
    preset      TEXT NOT NULL,
    recipe      TEXT NOT NULL
);
CREATE INDEX warm_spaces_template ON warm_spaces (template_id);
