package gateway

import (
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/yurt-spaces/yurt/agent/protocol"
)

type recorder struct {
	protocol.Stream
	text strings.Builder
}

func (r *recorder) Write(p []byte) (int, error) { return r.text.Write(p) }

func TestSessionIsMaskedHoweverItIsCut(t *testing.T) {
	const secret = "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
	rapid.Check(t, func(t *rapid.T) {
		pieces := rapid.SampledFrom([]string{"yurt_session=yurt_" + secret, "yurt_session=", "y", "; a=b\r\n"})
		sent := strings.Join(rapid.SliceOf(pieces).Draw(t, "pieces"), " ")
		var got recorder
		stream := &masked{Stream: &got}
		for rest := []byte(sent); len(rest) > 0; {
			n := rapid.IntRange(1, len(rest)).Draw(t, "cut")
			_, _ = stream.Write(rest[:n])
			rest = rest[n:]
		}
		if want := strings.ReplaceAll(sent, secret, strings.Repeat("x", len(secret))); got.text.String() != want {
			t.Fatalf("the space got %q, want %q", got.text.String(), want)
		}
	})
}
