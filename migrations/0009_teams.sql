-- +goose Up
-- The built-in roles are not stored.
CREATE TABLE custom_roles (
    name        TEXT PRIMARY KEY,
    permissions TEXT NOT NULL
);

CREATE TABLE groups (
    id   TEXT PRIMARY KEY,
    name TEXT NOT NULL UNIQUE
);

CREATE TABLE memberships (
    group_id TEXT NOT NULL REFERENCES groups (id) ON DELETE CASCADE,
    user_id  TEXT NOT NULL REFERENCES users (id) ON DELETE CASCADE,
    PRIMARY KEY (user_id, group_id)
);
CREATE INDEX memberships_group ON memberships (group_id);

CREATE TABLE guests (
    space_id   TEXT NOT NULL REFERENCES spaces (id) ON DELETE CASCADE,
    host_id    TEXT NOT NULL,
    user_id    TEXT REFERENCES users (id) ON DELETE CASCADE,
    group_name TEXT REFERENCES groups (name) ON DELETE CASCADE,
    level      TEXT NOT NULL,
    CHECK ((user_id IS NULL) <> (group_name IS NULL))
);
CREATE UNIQUE INDEX guests_space ON guests (space_id, coalesce(user_id, ''), coalesce(group_name, ''));
CREATE INDEX guests_user ON guests (user_id);
CREATE INDEX guests_group ON guests (group_name);

ALTER TABLE templates ADD COLUMN only_for TEXT NOT NULL DEFAULT '';
ALTER TABLE volumes ADD COLUMN only_for TEXT NOT NULL DEFAULT '';
