-- +goose Up
CREATE TABLE profiles (
    user_id    TEXT PRIMARY KEY REFERENCES users (id) ON DELETE CASCADE,
    shell      TEXT NOT NULL,
    git_name   TEXT NOT NULL,
    git_email  TEXT NOT NULL,
    dotfiles   TEXT NOT NULL,
    env        TEXT,
    key_serial INTEGER NOT NULL
);
