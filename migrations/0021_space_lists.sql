-- +goose Up
-- With these, the rows of a filtered page are found in order.
CREATE INDEX spaces_by_state ON spaces (state, name, id);
CREATE INDEX spaces_by_template ON spaces (template_id, name, id);
