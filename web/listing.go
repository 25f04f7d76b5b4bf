package web

import (
	"cmp"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/yurt-spaces/yurt/web/ui"
)

const rowsPerPage = 50

// A listing says how a kind of list is searched, sorted and cut into pages.
type listing[T any] struct {
	noun, hint  string // as in ui.List
	words       func(T) []string
	columns     []column[T]
	sort        string // its usual order
	perPage     int    // rowsPerPage unless given
	live, tiles bool
}

// A column without compare cannot be sorted by.
type column[T any] struct {
	label   string
	compare func(a, b T) int
}

func by[T any, K cmp.Ordered](label string, key func(T) K) column[T] {
	return column[T]{label, func(a, b T) int { return cmp.Compare(key(a), key(b)) }}
}

func byTime[T any](label string, key func(T) time.Time) column[T] {
	return column[T]{label, func(a, b T) int { return key(a).Compare(key(b)) }}
}

// inDatabase is a column that the query sorts by.
func inDatabase[T any](label string) column[T] { return column[T]{label, func(T, T) int { return 0 }} }

// listed is a page of a list.
type listed[T any] struct {
	ui.List
	rows []T
}

// listQuery is the query of the page at a path. For a form, that is the page that it was sent from.
func (r request) listQuery(path string) url.Values {
	if r.Request().Method == http.MethodGet {
		return r.QueryParams()
	}
	if from := r.sentFrom(); from.Path == path {
		return from.Query()
	}
	return nil
}

// sentFrom is the page of a form. Once it has been refused the browser is at the form's own address, so it says.
func (r request) sentFrom() url.URL {
	from, err := url.Parse(cmp.Or(r.QueryParam(ui.ListParam), r.Request().Referer()))
	if err != nil {
		return url.URL{}
	}
	return *from
}

// narrowedList is the address of the list that a form was sent from, or "" unless that was searched, sorted or paged.
func (r request) narrowedList() string {
	if path := r.sentFrom().Path; r.backTo(path) != path {
		return r.backTo(path)
	}
	return ""
}

// backTo leads from a form to a list, with the search, order and page that it had.
func (r request) backTo(path string) string {
	query := r.listQuery(path)
	return link(path, "search", query.Get("search"), "sort", query.Get("sort"), "page", query.Get("page"))
}

// read returns the list, still without rows, and the page that a request asks for.
// The address is of its page, with any filters of its own.
func (l listing[T]) read(r request, address string) (list ui.List, page int) {
	list = ui.List{Noun: l.noun, Hint: l.hint, Sort: l.sort, Live: l.live, Tiles: l.tiles}
	at, _ := url.Parse(address) // link made it
	asked, query := r.listQuery(at.Path), at.Query()
	if search := asked.Get("search"); search != "" {
		query.Set("search", search)
	}
	for _, column := range l.columns {
		heading := ui.Column{Label: column.label, Sortable: column.compare != nil}
		list.Columns = append(list.Columns, heading)
		if sort := asked.Get("sort"); heading.Sortable && strings.TrimPrefix(sort, "-") == heading.Key() {
			list.Sort = sort
			query.Set("sort", sort)
		}
	}
	at.RawQuery = query.Encode()
	list.At = *at
	number, _ := strconv.ParseInt(asked.Get("page"), 10, 24)
	return list, max(int(number), 1)
}

// of searches and sorts all the rows of a list, and returns the page that a request asks for, or else the last.
func (l listing[T]) of(r request, address string, all []T) listed[T] {
	list, page := l.read(r, address)
	rows := slices.DeleteFunc(slices.Clone(all), func(row T) bool { return !matches(list.Search(), l.words(row)...) })
	key, descending := strings.CutPrefix(list.Sort, "-")
	compare := l.columns[slices.IndexFunc(list.Columns, func(c ui.Column) bool { return c.Key() == key })].compare
	slices.SortStableFunc(rows, func(a, b T) int {
		if descending {
			return compare(b, a)
		}
		return compare(a, b)
	})
	size := cmp.Or(l.perPage, rowsPerPage)
	page = min(page, max(len(rows)-1, 0)/size+1)
	start, end := (page-1)*size, min(page*size, len(rows))
	list.Shown, list.Of, list.Unsearched = end-start, len(rows), len(all)
	list.Number(page, size, end < len(rows))
	return listed[T]{list, rows[start:end]}
}

// matches reports whether each word of a search is part of one of the texts, in any case.
func matches(search string, texts ...string) bool {
	for word := range strings.FieldsSeq(strings.ToLower(search)) {
		if !slices.ContainsFunc(texts, func(text string) bool { return strings.Contains(strings.ToLower(text), word) }) {
			return false
		}
	}
	return true
}
