package audit

import (
	"context"
	"strconv"

	"github.com/yurt-spaces/yurt/agent/protocol"
	"github.com/yurt-spaces/yurt/client/wire"
	"github.com/yurt-spaces/yurt/model"
)

// Stream records that who was let into a space. It does nothing for a stream that enters none.
func Stream(ctx context.Context, db *model.DB, who model.Actor, spaceID string, request protocol.Request) error {
	connection := model.Connection{SpaceID: spaceID, Kind: string(request.Kind)}
	switch request.Kind {
	case protocol.KindExec:
		// Arguments often hold secrets.
		if len(request.Command) > 0 {
			connection.Detail = wire.FieldChange{Field: "program", New: request.Command[0]}
		}
	case protocol.KindTerminal:
		connection.Detail = wire.FieldChange{Field: "terminal", New: request.Terminal}
	case protocol.KindPort:
		connection.Detail, connection.Repeats = port(request.Port), true
	case protocol.KindFiles:
		connection.Repeats = true
	case protocol.KindSSH:
	default:
		return nil
	}
	return db.RecordConnection(ctx, who, connection)
}

// Visit records that who, who may be nobody, was let into the app on a port. Call it for every request.
func (s *Service) Visit(ctx context.Context, who model.Actor, spaceID string, number int) error {
	return s.DB.RecordConnection(ctx, who, model.Connection{SpaceID: spaceID, Kind: "app", Detail: port(number), Repeats: true})
}

func port(number int) wire.FieldChange {
	return wire.FieldChange{Field: "port", New: strconv.Itoa(number)}
}
