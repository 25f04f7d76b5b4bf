package wire

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"
)

// Amounts is how much there is of each thing that a quota limits.
type Amounts struct {
	Spaces  int `json:"spaces"`
	Running int `json:"running" doc:"Spaces that start, run or stop."`
	CPU     int `json:"cpu" doc:"In MHz."`
	Memory  int `json:"memory" doc:"In MiB."`
	Storage int `json:"storage" doc:"In MiB."`
}

// QuotaLimits is the most that one person may have. A limit that is left out is not set.
type QuotaLimits struct {
	Spaces  *int `json:"spaces,omitempty" minimum:"0" maximum:"2147483647"`
	Running *int `json:"running,omitempty" minimum:"0" maximum:"2147483647"`
	CPU     *int `json:"cpu,omitempty" minimum:"0" maximum:"2147483647" doc:"In MHz."`
	Memory  *int `json:"memory,omitempty" minimum:"0" maximum:"2147483647" doc:"In MiB."`
	Storage *int `json:"storage,omitempty" minimum:"0" maximum:"2147483647" doc:"In MiB."`
}

// The kinds of holder of a QuotaRule.
const (
	UserQuota    = "user"
	GroupQuota   = "group"
	DefaultQuota = "default"
)

// QuotaRule is the limits set for a user, for each member of a group, or by default.
type QuotaRule struct {
	Kind   string      `json:"kind" enum:"user,group,default"`
	Name   string      `json:"name,omitempty" maxLength:"254"`
	Limits QuotaLimits `json:"limits"`
}

// Holder says whom the rule is for, as in "group staff".
func (r QuotaRule) Holder() string { return strings.TrimSpace(r.Kind + " " + r.Name) }

// Quota is what one person may have, and has.
type Quota struct {
	User   string            `json:"user"`
	Limits QuotaLimits       `json:"limits"`
	SetBy  map[string]string `json:"set_by" doc:"The rule that each limit comes from."`
	Used   Amounts           `json:"used"`
}

// Estimate is what a new space would add to its owner's use.
type Estimate struct {
	Cost  Amounts `json:"cost"`
	Quota Quota   `json:"quota"`
}

// Fits reports whether there is room for more of a resource. Adding nothing fits, also over the limit.
func (q Quota) Fits(r Resource, more Amounts) bool {
	left, limited := q.Left(r)
	return !limited || r.Of(more) <= left
}

// Excess says, a sentence for each, which limits more would pass.
func (q Quota) Excess(more Amounts) (sentences []string) {
	for _, r := range Resources {
		if !q.Fits(r, more) {
			sentences = append(sentences, fmt.Sprintf("%s: this needs %s more, but the limit is %s, with %s in use",
				r.Label, r.Text(r.Of(more)), r.LimitText(q.Limits), r.Text(r.Of(q.Used))))
		}
	}
	return sentences
}

// Left is how much more of a resource fits, if it has a limit.
func (q Quota) Left(r Resource) (left int, limited bool) {
	if limit := *r.Limit(&q.Limits); limit != nil {
		return max(*limit-r.Of(q.Used), 0), true
	}
	return 0, false
}

// LeftText is Left in words.
func (q Quota) LeftText(r Resource) string {
	if left, limited := q.Left(r); limited {
		return r.Text(left)
	}
	return "no limit"
}

// Resource is one of the things that a quota limits.
type Resource struct {
	Name, Label string
	unit        string
	Of          func(Amounts) int
	Limit       func(*QuotaLimits) **int
}

const (
	megahertz = "MHz"
	mebibytes = "MiB"
)

// Resources lists them all, in the order in which they are shown.
var Resources = []Resource{
	{"spaces", "Spaces", "", func(a Amounts) int { return a.Spaces }, func(l *QuotaLimits) **int { return &l.Spaces }},
	{"running", "Running spaces", "", func(a Amounts) int { return a.Running }, func(l *QuotaLimits) **int { return &l.Running }},
	{"cpu", "CPU", megahertz, func(a Amounts) int { return a.CPU }, func(l *QuotaLimits) **int { return &l.CPU }},
	{"memory", "Memory", mebibytes, func(a Amounts) int { return a.Memory }, func(l *QuotaLimits) **int { return &l.Memory }},
	{"storage", "Storage", mebibytes, func(a Amounts) int { return a.Storage }, func(l *QuotaLimits) **int { return &l.Storage }},
}

// Text writes an amount exactly, so that Parse reads it back.
func (r Resource) Text(amount int) string {
	if r.unit == mebibytes && amount > 0 && amount%1024 == 0 {
		return fmt.Sprint(amount/1024, " GiB")
	}
	return strings.TrimSpace(fmt.Sprint(amount, " ", r.unit))
}

// LimitText writes the resource's limit, or nothing if it has none.
func (r Resource) LimitText(limits QuotaLimits) string {
	if limit := *r.Limit(&limits); limit != nil {
		return r.Text(*limit)
	}
	return ""
}

// Hint says how to write a limit.
func (r Resource) Hint() string {
	return map[string]string{"": "a whole number", megahertz: "a whole number of MHz", mebibytes: "a size with its unit, such as 16GiB"}[r.unit]
}

// Parse reads a limit as people type it. Empty text and "none" are no limit.
func (r Resource) Parse(text string) (*int, error) {
	text = strings.ToLower(strings.TrimSpace(text))
	if text == "" || text == "none" {
		return nil, nil
	}
	amount, err := strconv.ParseUint(strings.TrimSpace(strings.TrimSuffix(text, strings.ToLower(r.unit))), 10, 31)
	if r.unit == mebibytes {
		var bytes uint64
		bytes, err = humanize.ParseBytes(text)
		// A bare "16" would be 16 bytes, which nobody means.
		if amount = bytes >> 20; bytes > 0 && amount == 0 {
			err = strconv.ErrRange
		}
	}
	if err != nil || amount > math.MaxInt32 {
		return nil, FieldErrors{r.Name: "must be " + r.Hint()}
	}
	return new(int(amount)), nil
}
