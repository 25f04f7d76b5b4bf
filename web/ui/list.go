package ui

import (
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"
)

// A list of no more rows than this needs no search.
const shortList = 5

// List is one page of a list that can be searched and sorted. A page of the dashboard has at most one.
type List struct {
	Noun    string  // what a row is, such as "space"
	Hint    string  // what a search looks at, such as "name or owner"
	At      url.URL // its page, with the search, the order and any filter, but without the position
	Columns []Column
	Sort    string // the Key of a column, after a "-" for descending
	Live    bool   // its page's events keep it up to date
	Tiles   bool   // its rows are no table's

	Shown       int // rows on this page
	First, Of   int // the number of the first of them, and how many match; 0 if not known
	Unsearched  int // how many there are without the search
	Here        string
	Back, Forth Link // to other pages, where there are any
}

// Column heads a column of a List. One without a label holds each row's actions.
type Column struct {
	Label    string
	Sortable bool
}

// Key names the column in a URL.
func (c Column) Key() string { return strings.ToLower(strings.ReplaceAll(c.Label, " ", "-")) }

// With is the list's address with some parameters replaced, each name followed by its value or by "" to drop it.
func (l List) With(pairs ...string) string {
	at, query := l.At, l.At.Query()
	for i := 0; i < len(pairs); i += 2 {
		if query.Del(pairs[i]); pairs[i+1] != "" {
			query.Set(pairs[i], pairs[i+1])
		}
	}
	at.RawQuery = query.Encode()
	return at.String()
}

// Search is what was typed into the list's search.
func (l List) Search() string { return l.At.Query().Get("search") }

func (l List) id() string { return l.Noun + "s" }

func (l List) action() string { return (&url.URL{Path: l.At.Path, Fragment: l.At.Fragment}).String() }

// carried lists the parameters that the search has no field for.
func (l List) carried(fields []string) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(l.At.Query())), func(name string) bool {
		return name == "search" || name == "sort" || slices.Contains(fields, name)
	})
}

func (l List) orders() (orders []Option) {
	for _, column := range l.Columns {
		if column.Sortable {
			orders = append(orders, Option{column.Key(), column.Label + ", ascending"}, Option{"-" + column.Key(), column.Label + ", descending"})
		}
	}
	return orders
}

// direction is a column's aria-sort.
func (l List) direction(column Column) string {
	switch l.Sort {
	case column.Key():
		return "ascending"
	case "-" + column.Key():
		return "descending"
	}
	return "none"
}

// sortedBy is where a column's heading leads: a second press turns the order round.
func (l List) sortedBy(column Column) string {
	if l.Sort == column.Key() {
		return l.With("sort", "-"+column.Key())
	}
	return l.With("sort", column.Key())
}

func (l List) position() string {
	if l.First == 0 || l.Shown == 0 {
		return ""
	}
	rows := humanize.Comma(int64(l.First)) + " to " + humanize.Comma(int64(l.First+l.Shown-1))
	if l.Of == 0 {
		return rows
	}
	return rows + " of " + humanize.Comma(int64(l.Of))
}

// Number gives the list its place among numbered pages, of which the first is 1.
func (l *List) Number(page, size int, more bool) {
	address := func(page int) string {
		if page == 1 {
			return l.With()
		}
		return l.With("page", strconv.Itoa(page))
	}
	l.First, l.Here = (page-1)*size+1, address(page)
	if page > 1 {
		l.Back = Link{Label: "Previous page", URL: address(page - 1)}
	}
	if more {
		l.Forth = Link{Label: "Next page", URL: address(page + 1)}
	}
}
