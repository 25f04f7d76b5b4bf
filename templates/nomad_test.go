package templates_test

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"testing"

	"github.com/hashicorp/nomad/api"

	"github.com/yurt-spaces/yurt/nomad/nomadtest"
	"github.com/yurt-spaces/yurt/templates"
)

func TestMain(m *testing.M) { nomadtest.Main(m) }

// parser is a real Nomad's.
func parser(t testing.TB) templates.Parser {
	client := nomadtest.Shared(t, nomadtest.Options{ServerOnly: true}).API()
	return func(ctx context.Context, hcl, variables string) ([]byte, error) {
		var job json.RawMessage
		request := api.JobsParseRequest{JobHCL: hcl, Variables: variables}
		_, err := client.Raw().Write("/v1/jobs/parse", request, &job, new(api.WriteOptions).WithContext(ctx))
		if reply, ok := errors.AsType[api.UnexpectedResponseError](err); ok && reply.StatusCode() == http.StatusBadRequest {
			return nil, templates.Refusal(reply.Body())
		}
		return job, err
	}
}
