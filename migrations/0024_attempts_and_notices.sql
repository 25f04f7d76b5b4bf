-- +goose Up
ALTER TABLE volumes ADD COLUMN attempted_until TIMESTAMP;
UPDATE volumes SET attempted_until = created_at WHERE type = 'csi' AND NOT registered AND nomad_id = '' AND snapshot_id IS NULL AND trouble <> '';

-- JSON: the allocations that Nomad has given up on, and that may still run.
ALTER TABLE spaces ADD COLUMN lost TEXT;
CREATE INDEX spaces_lost ON spaces (id) WHERE lost IS NOT NULL;

-- Nomad tells of tasks out of order, so one point in time cannot say which of the latest are in the timeline.
ALTER TABLE spaces ADD COLUMN noticed TEXT NOT NULL DEFAULT '';
