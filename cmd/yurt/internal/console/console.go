// Package console is how commands talk to people: results on standard output, all
// else on standard error, and colour, prompts and progress only on a terminal.
// Text that passes through it cannot carry terminal escapes. It knows no server.
package console

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"strings"

	"golang.org/x/term"

	"github.com/yurt-spaces/yurt/internal/plain"
)

// Console holds a command's three streams. Writing to Out or Err directly is for
// bytes that must arrive exactly, such as a remote command's output.
type Console struct {
	In       io.Reader
	Out, Err io.Writer
}

// Terminal returns the descriptor of a stream that is a terminal.
func Terminal(stream any) (fd int, is bool) {
	file, isFile := stream.(*os.File)
	if !isFile {
		return 0, false
	}
	return int(file.Fd()), term.IsTerminal(int(file.Fd()))
}

func isTerminal(stream any) bool {
	_, is := Terminal(stream)
	return is
}

// drawable reports whether w is a terminal that understands escape sequences.
func drawable(w io.Writer) bool {
	fd, is := Terminal(w)
	return is && os.Getenv("TERM") != "dumb" && enableEscapes(fd)
}

func clean(text string) string { return plain.Text(text, len(text)) }

// Colour is the parameter of an SGR escape sequence.
type Colour string

// The colours in use.
const (
	Bold   Colour = "1"
	Red    Colour = "31"
	Green  Colour = "32"
	Yellow Colour = "33"
)

func paint(w io.Writer, colour Colour, text string) string {
	if colour == "" || os.Getenv("NO_COLOR") != "" || !drawable(w) {
		return text
	}
	return "\x1b[" + string(colour) + "m" + text + "\x1b[0m"
}

// Printf prints a line of the result.
func (c *Console) Printf(format string, args ...any) {
	fmt.Fprintln(c.Out, clean(fmt.Sprintf(format, args...)))
}

// Notef prints a line that is not part of the result.
func (c *Console) Notef(format string, args ...any) {
	fmt.Fprintln(c.Err, clean(fmt.Sprintf(format, args...)))
}

// Warnf prints a warning.
func (c *Console) Warnf(format string, args ...any) {
	fmt.Fprintln(c.Err, paint(c.Err, Yellow, "warning:"), clean(fmt.Sprintf(format, args...)))
}

// Errorf prints why something failed.
func (c *Console) Errorf(format string, args ...any) {
	fmt.Fprintln(c.Err, paint(c.Err, Red, "error:"), clean(fmt.Sprintf(format, args...)))
}

// JSON leaves these unescaped, and some terminals obey them.
var highControls = regexp.MustCompile(`[\x{7f}-\x{9f}]`)

// JSON prints a result for programs.
func (c *Console) JSON(value any) error {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); err != nil {
		return err
	}
	_, err := io.WriteString(c.Out, highControls.ReplaceAllStringFunc(text.String(), func(control string) string {
		return fmt.Sprintf(`\u%04x`, []rune(control)[0])
	}))
	return err
}

// Copy prints a text such as a log: exactly to a pipe or file, and without escapes to a terminal.
func (c *Console) Copy(text io.Reader) error {
	if !isTerminal(c.Out) {
		_, err := io.Copy(c.Out, text)
		return err
	}
	for lines := bufio.NewReaderSize(text, 64<<10); ; {
		line, err := lines.ReadSlice('\n')
		fmt.Fprint(c.Out, clean(string(line)))
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil && !errors.Is(err, bufio.ErrBufferFull) {
			return err
		}
	}
}
