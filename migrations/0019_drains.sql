-- +goose Up
-- A drain waits here while spaces run their shutdown scripts, which Nomad would cut short.
CREATE TABLE pending_drains (
    node_id  TEXT PRIMARY KEY,
    deadline INTEGER NOT NULL -- in nanoseconds
);
CREATE INDEX spaces_by_node_pool ON spaces (node_pool, name, id);
