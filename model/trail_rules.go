package model

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"time"
)

// Any table or column that is not named here is audited as it is.
var (
	bookkeepingTables = []string{
		"audit_entries", "create_keys", "deliveries", "events", "launches",
		"registrations", "reservations", "rollout_steps", "saved_logs", "tombstones",
		"agent_archives", "pending_logins", "throwaways", "warm_spaces",
	}
	// By table; those under "" are of every table.
	bookkeepingColumns = map[string][]string{
		"": {"id", "created_at", "updated_at", "last_used_at"},
		"spaces": {
			"revision", "wanted_at", "submitted_run", "ready_run", "ran_version", "ran_variables", "ran_before",
			"state", "reason", "failure", "alloc_id", "node", "node_id", "node_pool", "pinned_node_id", "noticed_until", "noticed", "lost", "secret_paths",
		},
		"schedules": {
			"space_id", "policy", "policy_version", "planned_for", "start_due", "started_at", "warned_at", "stop_due", "quiet_until", "unused",
		},
		"authenticators": {"last_step"},
		"guests":         {"host_id"},
		"image_pulls":    {"trouble", "secret_paths"},
		"identities":     {"confirmed_at", "refresh_sealed"},
		"quota_rules":    {"holder"},
		"tokens":         {"kind", "hash", "parent_id", "makers"},
		"volumes":        {"last_space_id", "last_space_name", "trouble", "attempted_until"},
	}
	bookkeepingSettings = []SettingName{InstallationID, NomadSigningKeys, StarterInstalled, ServerURL}

	// Authors may write credentials into a template's files, and so into a volume's spec.
	secretColumn = regexp.MustCompile(`(hash|sealed|secret)$|^(profiles\.env|template_versions\.files|volumes\.spec)$`)
	// As in a git remote.
	credentialInURL = regexp.MustCompile(`://[^/\s"]+@`)

	// referredTables says which table a column holds an ID of.
	referredTables = map[string]string{
		"user_id": "users", "owner_id": "users", "group_id": "groups",
		"space_id": "spaces", "template_id": "templates", "volume_id": "volumes",
	}
	// nouns holds those that are not their table's name without the last letter.
	nouns = map[string]string{"shares": "port_share", "identities": "identity", "custom_roles": "role", "quota_rules": "quota"}
)

func isBookkeeping(table, column string) bool {
	return slices.Contains(bookkeepingColumns[""], column) || slices.Contains(bookkeepingColumns[table], column)
}

// latest is the row as it stands, or as it last stood.
func (w write) latest() row {
	if w.after == nil {
		return w.before
	}
	return w.after
}

func (w write) changed(column string) bool { return cell(w.before, column) != cell(w.after, column) }

// action names a write, as in "space.start". It is empty for one that is not audited.
func (w write) action() string {
	verb := "update"
	switch {
	case w.before == nil:
		verb = "create"
	case w.after == nil:
		verb = "delete"
	}
	switch {
	case w.table == "tokens":
		return w.tokenAction(verb)
	case w.table == "settings" && slices.Contains(bookkeepingSettings, SettingName(text(w.latest()["name"]))):
		return ""
	case w.table == "spaces" && verb == "update":
		verb = w.spaceVerb()
	case w.changed("erasing") && verb == "update":
		verb = "erase"
	case w.changed("suspended") && verb == "update":
		verb = "reinstate"
		if w.after["suspended"] == true {
			verb = "suspend"
		}
	}
	return cmp.Or(nouns[w.table], strings.TrimSuffix(w.table, "s")) + "." + verb
}

func (w write) spaceVerb() string {
	switch {
	case w.changed("owner_id"):
		return "transfer"
	case w.changed("version"), w.changed("variables"):
		return "update"
	case w.changed("wanted"):
		return map[Goal]string{WantRunning: "start", WantStopped: "stop", WantDeleted: "delete"}[Goal(text(w.after["wanted"]))]
	case w.changed("run"):
		return "restart"
	}
	return "update"
}

func (w write) tokenAction(verb string) string {
	kind := TokenKind(text(w.latest()["kind"]))
	expiry, expires := w.before["expires_at"].(time.Time)
	switch {
	case kind == AppTicket, kind == AppPass, expires && expiry.Before(Now()):
		return "" // a visit to an app has its own entry, and an expiry is nobody's doing
	case kind == Session:
		return map[string]string{"create": "user.sign_in", "delete": "user.sign_out"}[verb]
	case kind == APIToken:
		return "token." + verb
	}
	return string(kind) + "." + verb
}
