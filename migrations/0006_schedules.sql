-- +goose Up
ALTER TABLE spaces ADD COLUMN stop_reason TEXT NOT NULL DEFAULT '';

-- Apart from spaces, so that noting a space's use never makes another change to it stale.
CREATE TABLE schedules (
    space_id       TEXT PRIMARY KEY REFERENCES spaces (id) ON DELETE CASCADE,
    policy         TEXT NOT NULL,
    policy_version INTEGER NOT NULL,
    chosen_idle    BIGINT,
    chosen_start   TEXT NOT NULL,
    planned_for    TEXT NOT NULL,
    start_due      TIMESTAMP NOT NULL,
    started_at     TIMESTAMP NOT NULL,
    held_until     TIMESTAMP NOT NULL,
    warned_at      TIMESTAMP NOT NULL,
    stop_due       TIMESTAMP NOT NULL,
    quiet_until    TIMESTAMP NOT NULL,
    last_used_at   TIMESTAMP NOT NULL,
    unused         BOOLEAN NOT NULL
);
