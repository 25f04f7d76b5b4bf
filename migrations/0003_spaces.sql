-- +goose Up
CREATE TABLE spaces (
    id            TEXT PRIMARY KEY,
    revision      BIGINT NOT NULL,
    owner_id      TEXT REFERENCES users (id),
    name          TEXT NOT NULL,
    template_id   TEXT NOT NULL REFERENCES templates (id),
    version       INTEGER NOT NULL,
    variables     TEXT NOT NULL,
    ran_version   INTEGER NOT NULL,
    ran_variables TEXT,
    ran_before    TEXT,
    description   TEXT NOT NULL,
    protected     BOOLEAN NOT NULL,
    namespace     TEXT NOT NULL,
    wanted        TEXT NOT NULL,
    wanted_at     TIMESTAMP NOT NULL,
    run           INTEGER NOT NULL,
    submitted_run INTEGER NOT NULL,
    ready_run     INTEGER NOT NULL,
    state         TEXT NOT NULL,
    reason        TEXT NOT NULL,
    failure       TEXT NOT NULL,
    alloc_id      TEXT NOT NULL,
    node          TEXT NOT NULL,
    noticed_until BIGINT NOT NULL,
    secret_paths  TEXT,
    created_at    TIMESTAMP NOT NULL,
    updated_at    TIMESTAMP NOT NULL,
    FOREIGN KEY (template_id, version) REFERENCES template_versions (template_id, number)
);
-- Two racing creates can both pass a check made in Go.
CREATE UNIQUE INDEX spaces_owner_name ON spaces (owner_id, name);
CREATE INDEX spaces_name ON spaces (name, id);
CREATE INDEX spaces_template ON spaces (template_id, version);

CREATE TABLE launches (
    space_id   TEXT PRIMARY KEY REFERENCES spaces (id) ON DELETE CASCADE,
    run        INTEGER NOT NULL,
    job        TEXT NOT NULL,
    setup      TEXT NOT NULL,
    created_at TIMESTAMP NOT NULL
);

CREATE TABLE volumes (
    id              TEXT PRIMARY KEY,
    scope           TEXT NOT NULL,
    owner_id        TEXT REFERENCES users (id),
    name            TEXT NOT NULL,
    type            TEXT NOT NULL,
    namespace       TEXT NOT NULL,
    source          TEXT NOT NULL,
    nomad_id        TEXT NOT NULL,
    spec            TEXT NOT NULL,
    registered      BOOLEAN NOT NULL,
    size            BIGINT NOT NULL,
    wanted_size     BIGINT NOT NULL,
    snapshot_id     TEXT,
    last_space_id   TEXT NOT NULL,
    last_space_name TEXT NOT NULL,
    erasing         BOOLEAN NOT NULL,
    trouble         TEXT NOT NULL,
    created_at      TIMESTAMP NOT NULL,
    UNIQUE (namespace, type, source)
);
CREATE INDEX volumes_owner ON volumes (owner_id);
CREATE UNIQUE INDEX volumes_of_user ON volumes (owner_id, namespace, name, type) WHERE scope = 'user' AND NOT erasing;
CREATE UNIQUE INDEX volumes_shared ON volumes (name) WHERE scope = 'shared' AND NOT erasing;

-- No cascade from spaces: a space is forgotten only once its volumes are erased or detached.
CREATE TABLE mounts (
    space_id  TEXT NOT NULL REFERENCES spaces (id),
    volume_id TEXT NOT NULL REFERENCES volumes (id) ON DELETE CASCADE,
    PRIMARY KEY (space_id, volume_id)
);
CREATE INDEX mounts_volume ON mounts (volume_id);

CREATE TABLE snapshots (
    id          TEXT PRIMARY KEY,
    volume_id   TEXT NOT NULL REFERENCES volumes (id),
    name        TEXT NOT NULL,
    provider_id TEXT NOT NULL,
    size        BIGINT NOT NULL,
    ready       BOOLEAN NOT NULL,
    erasing     BOOLEAN NOT NULL,
    failure     TEXT NOT NULL,
    created_at  TIMESTAMP NOT NULL,
    UNIQUE (volume_id, name)
);

CREATE TABLE events (
    id         TEXT PRIMARY KEY,
    space_id   TEXT NOT NULL REFERENCES spaces (id) ON DELETE CASCADE,
    actor      TEXT NOT NULL,
    kind       TEXT NOT NULL,
    message    TEXT NOT NULL,
    created_at TIMESTAMP NOT NULL
);
CREATE INDEX events_space ON events (space_id, id);

CREATE TABLE saved_logs (
    space_id TEXT NOT NULL REFERENCES spaces (id) ON DELETE CASCADE,
    task     TEXT NOT NULL,
    text     TEXT NOT NULL,
    PRIMARY KEY (space_id, task)
);
