-- +goose Up
ALTER TABLE spaces ADD COLUMN node_id TEXT NOT NULL DEFAULT '';
ALTER TABLE spaces ADD COLUMN node_pool TEXT NOT NULL DEFAULT '';
ALTER TABLE spaces ADD COLUMN pinned_node TEXT NOT NULL DEFAULT '';
ALTER TABLE spaces ADD COLUMN pinned_node_id TEXT NOT NULL DEFAULT '';
CREATE INDEX spaces_by_node ON spaces (node, name, id);
