-- +goose Up
ALTER TABLE volumes ADD COLUMN attempted BOOLEAN NOT NULL DEFAULT FALSE;
UPDATE volumes SET attempted = TRUE WHERE type = 'csi' AND NOT registered AND nomad_id = '' AND trouble <> '';

-- JSON: the allocations that Nomad has given up on, and that may still run.
ALTER TABLE spaces ADD COLUMN lost TEXT;

-- Nomad tells of tasks out of order, so one point in time cannot say which of the latest are in the timeline.
ALTER TABLE spaces ADD COLUMN noticed TEXT NOT NULL DEFAULT '';
