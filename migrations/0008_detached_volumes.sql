-- +goose Up
ALTER TABLE volumes ADD COLUMN detached_at TIMESTAMP;

-- A volume that a restore has replaced keeps its name, beside the one in its place.
DROP INDEX volumes_of_user;
DROP INDEX volumes_shared;
CREATE UNIQUE INDEX volumes_of_user ON volumes (owner_id, namespace, name, type) WHERE scope = 'user' AND NOT erasing AND detached_at IS NULL;
CREATE UNIQUE INDEX volumes_shared ON volumes (name) WHERE scope = 'shared' AND NOT erasing AND detached_at IS NULL;
