// Package gateway carries connections into spaces: it accepts agents, joins people's
// WebSockets to them, and proxies apps. It keeps Yurt's credentials out of what it
// passes on, and leaves who may enter to control.
package gateway

import (
	"errors"
	"log/slog"
	"net/http"

	"github.com/labstack/echo/v4"

	"github.com/yurt-spaces/yurt/agent/protocol"
	"github.com/yurt-spaces/yurt/client/wire"
	"github.com/yurt-spaces/yurt/control"
	"github.com/yurt-spaces/yurt/web/visitor"
)

// Gateway serves the connections.
type Gateway struct {
	Control *control.Control
}

// Agent accepts the connection of a space's agent.
func (g Gateway) Agent(c echo.Context) error {
	ctx := c.Request().Context()
	token, _ := visitor.Bearer(c.Request())
	identity, err := g.Control.Agents.Admit(ctx, token)
	if err != nil {
		return err
	}
	conn, err := protocol.Accept(c.Response(), c.Request())
	if err == nil {
		err = g.Control.Agents.Serve(ctx, identity, conn)
	}
	level := slog.LevelDebug
	if errors.Is(err, protocol.ErrBadMessage) {
		level = slog.LevelWarn
	}
	slog.Log(ctx, level, "an agent's connection ended", "space", identity.SpaceID, "error", err)
	return nil
}

// Stream joins a WebSocket to a stream into a space. The query says which kind.
func (g Gateway) Stream(c echo.Context) error {
	// A plain GET passes no check of its origin, and must not start a command.
	if !c.IsWebSocket() {
		return echo.NewHTTPError(http.StatusUpgradeRequired, "this address takes only WebSockets")
	}
	request := protocol.Request{
		Kind: protocol.Kind(c.QueryParam("kind")), Command: c.QueryParams()["command"], Terminal: c.QueryParam("terminal"),
	}
	err := echo.QueryParamsBinder(c).Int("cols", &request.Cols).Int("rows", &request.Rows).
		Int("port", &request.Port).Bool("follow", &request.Follow).BindError()
	if err != nil {
		return wire.FieldErrors{"query": "cols, rows and port must be numbers, and follow true or false"}
	}
	ctx := c.Request().Context()
	inner, err := g.Control.Spaces.Open(ctx, visitor.From(ctx), c.Param("space"), request)
	if err != nil {
		return err
	}
	defer inner.Close()
	if outer, err := protocol.Upgrade(c.Response(), c.Request()); err == nil {
		protocol.Splice(outer, inner)
	}
	return nil
}
