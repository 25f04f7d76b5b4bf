//go:build unix

package process

import (
	"errors"
	"io"
	"os"
	"sync"
	"syscall"
	"time"
)

const (
	// outputGrace lets the last stage of a pipeline finish after its shell has.
	outputGrace = 250 * time.Millisecond
	// pipeCapacity is the most that Linux lets an unprivileged process put in a pipe.
	pipeCapacity = 1 << 20
)

// Piped is a process with a pipe on each standard stream.
type Piped struct {
	*Process
	Stdin, Stdout, Stderr *os.File
}

// StartPiped runs c on three pipes.
func (c Command) StartPiped() (*Piped, error) {
	inR, inW, inErr := os.Pipe()
	outR, outW, outErr := os.Pipe()
	errR, errW, errErr := os.Pipe()
	defer closeAll(inR, outW, errW)
	p := &Piped{Stdin: inW, Stdout: outR, Stderr: errR}
	err := errors.Join(inErr, outErr, errErr)
	if err == nil {
		p.Process, err = c.Start(inR, outW, errW)
	}
	if err != nil {
		closeAll(inW, outR, errR)
		return nil, err
	}
	return p, nil
}

// Relay feeds the process stdin and copies its output until it has exited.
func (p *Piped) Relay(stdin io.Reader, stdout, stderr io.Writer) {
	p.relay(stdin, stdout, stderr, func(dst io.Writer, src *os.File) { p.drain(dst, io.Discard, src) })
}

// RelayToEnd is Relay that also waits for the output of background children, as sshd does.
func (p *Piped) RelayToEnd(stdin io.Reader, stdout, stderr io.Writer) {
	p.relay(stdin, stdout, stderr, func(dst io.Writer, src *os.File) {
		_, _ = io.Copy(dst, src) // if dst fails, the writer learns it from the closed pipe
		src.Close()
	})
}

func (p *Piped) relay(stdin io.Reader, stdout, stderr io.Writer, output func(io.Writer, *os.File)) {
	defer p.Stdin.Close()
	go func() {
		_, _ = io.Copy(p.Stdin, stdin) // a process need not read its input
		p.Stdin.Close()
		_, _ = io.Copy(io.Discard, stdin)
	}()
	var copies sync.WaitGroup
	copies.Go(func() { output(stdout, p.Stdout) })
	output(stderr, p.Stderr)
	copies.Wait()
	<-p.done
}

// Logged is a process without input whose output goes to a writer.
type Logged struct {
	*Process
	// Finished is closed once the process has exited and its output is written.
	Finished chan struct{}
}

// StartLogged runs c with both output streams on one pipe, which keeps their order.
func (c Command) StartLogged(log io.Writer) (*Logged, error) {
	inR, inW, inErr := os.Pipe() // a chroot may lack /dev/null
	outR, outW, outErr := os.Pipe()
	inW.Close()
	defer closeAll(inR, outW)
	p := &Logged{Finished: make(chan struct{})}
	err := errors.Join(inErr, outErr)
	if err == nil {
		p.Process, err = c.Start(inR, outW, outW)
	}
	if err != nil {
		outR.Close()
		return nil, err
	}
	go func() {
		p.drain(log, log, outR)
		<-p.done
		close(p.Finished)
	}()
	return p, nil
}

// drain copies the process's output to dst. What its background children print
// afterwards goes to late, so that they do not die of a closed pipe.
func (p *Process) drain(dst, late io.Writer, src *os.File) {
	p.CopyOutput(dst, src)
	go func() {
		_, _ = io.Copy(late, src)
		src.Close()
	}()
}

// CopyOutput copies all that the process wrote to a pipe or terminal, however
// slow dst is, without waiting for background children that keep it open.
func (p *Process) CopyOutput(dst io.Writer, src *os.File) {
	copying, watching := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(watching)
		select {
		case <-p.done:
			_ = src.SetReadDeadline(time.Now().Add(outputGrace))
		case <-copying:
		}
	}()
	_, err := io.Copy(dst, src)
	close(copying)
	<-watching
	_ = src.SetReadDeadline(time.Time{})
	if errors.Is(err, os.ErrDeadlineExceeded) {
		_, _ = io.CopyN(dst, waiting{src}, pipeCapacity)
	}
}

// waiting reads only what is already there.
type waiting struct{ file *os.File }

func (w waiting) Read(p []byte) (n int, err error) {
	control(w.file, func(fd int) { n, _ = syscall.Read(fd, p) })
	if n <= 0 {
		return 0, io.EOF
	}
	return n, nil
}

// control runs use unless the file is closed.
func control(file *os.File, use func(fd int)) {
	if raw, err := file.SyscallConn(); err == nil {
		_ = raw.Control(func(fd uintptr) { use(int(fd)) })
	}
}

func closeAll(files ...*os.File) {
	for _, file := range files {
		file.Close()
	}
}
