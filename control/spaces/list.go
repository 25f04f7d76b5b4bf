package spaces

import (
	"context"
	"encoding/base64"
	"slices"
	"strings"

	"github.com/yurt-spaces/yurt/client/wire"
	"github.com/yurt-spaces/yurt/control/access"
	"github.com/yurt-spaces/yurt/control/names"
	"github.com/yurt-spaces/yurt/model"
)

const defaultPage = 100

// List returns a page of the caller's spaces and those shared with them, or on request of all that they may see.
func (s *Service) List(ctx context.Context, who model.Actor, query wire.SpaceQuery) (wire.Page[wire.Space], error) {
	page := wire.Page[wire.Space]{Items: []wire.Space{}}
	if err := access.SignedIn(who); err != nil {
		return page, err
	}
	if query.Limit <= 0 {
		query.Limit = defaultPage
	}
	filter := filterFor(who, query)
	if query.Cursor != "" {
		position, err := base64.RawURLEncoding.DecodeString(query.Cursor)
		if filter.AfterName, filter.AfterID, _ = strings.Cut(string(position), "/"); err != nil || filter.AfterID == "" {
			return page, wire.FieldErrors{"cursor": "is not the next of an earlier page"}
		}
	}
	spaces, err := s.Memos.pages.Get(ctx, filter)
	if len(spaces) > query.Limit {
		spaces = spaces[:query.Limit]
		last := spaces[len(spaces)-1]
		page.Next = base64.RawURLEncoding.EncodeToString([]byte(last.Name + "/" + last.ID))
	}
	page.Items = slices.Grow(page.Items, len(spaces))
	for _, space := range spaces {
		page.Items = append(page.Items, s.view(who, space))
	}
	return page, err
}

// ListInOrder is List in any order, which takes the place of the query's cursor. It reports whether more spaces follow.
func (s *Service) ListInOrder(ctx context.Context, who model.Actor, query wire.SpaceQuery, order model.SpaceOrder) (views []wire.Space, more bool, err error) {
	if order == (model.SpaceOrder{By: "name"}) { // what most dashboards show, and List remembers
		page, err := s.List(ctx, who, query)
		return page.Items, page.Next != "", err
	}
	if err := access.SignedIn(who); err != nil {
		return nil, false, err
	}
	spaces, err := s.DB.Read(ctx).SpacesInOrder(filterFor(who, query), order)
	for i := range min(len(spaces), query.Limit) {
		views = append(views, s.view(who, &spaces[i]))
	}
	return views, len(spaces) > query.Limit, err
}

// filterFor selects what a query asks for among the spaces that someone may see, and one more, which shows whether a page follows.
func filterFor(who model.Actor, query wire.SpaceQuery) model.SpaceFilter {
	filter := model.SpaceFilter{
		Owner: names.Fold(query.Owner), Template: names.Fold(query.Template), Search: names.Fold(query.Search),
		Node: strings.TrimSpace(query.Node), NodePool: strings.TrimSpace(query.Pool),
		State: query.State, Outdated: query.Outdated, Unused: query.Unused, Limit: query.Limit + 1,
	}
	if wantsOthers := query.All || query.Owner != ""; !wantsOthers || !access.SeesAll(who) {
		filter.OpenTo = who.UserID
	}
	return filter
}
