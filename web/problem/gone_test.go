package problem

import (
	"net"
	"net/http"
	"os"
	"syscall"
	"testing"
)

func TestAClientThatHasLeftIsNoFailure(t *testing.T) {
	for _, cause := range []error{syscall.EPIPE, syscall.ECONNRESET} {
		err := &net.OpError{Op: "write", Net: "tcp", Err: os.NewSyscallError("write", cause)}
		if got := From(err).Status; got != http.StatusServiceUnavailable {
			t.Errorf("%v gave %d", err, got)
		}
	}
}
