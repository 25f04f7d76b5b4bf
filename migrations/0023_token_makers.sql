-- +goose Up
-- The IDs of the other people who have seen a token's secret, as a model.Set.
ALTER TABLE tokens ADD COLUMN makers TEXT NOT NULL DEFAULT '';
