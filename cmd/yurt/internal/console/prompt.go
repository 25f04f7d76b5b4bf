package console

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"golang.org/x/term"

	"github.com/yurt-spaces/yurt/internal/saved"
)

const longestInput = 1 << 20

// ErrCancelled is a question that was answered with no, or not at all.
var ErrCancelled = errors.New("cancelled; nothing was changed")

// Interactive reports whether someone is there to answer questions.
func (c *Console) Interactive() bool { return isTerminal(c.In) && isTerminal(c.Err) }

// Ask reads one line.
func (c *Console) Ask(prompt string) (string, error) {
	fmt.Fprint(c.Err, paint(c.Err, Bold, clean(prompt)))
	// Unbuffered, so that lines typed ahead are left for the next prompt.
	var line []byte
	for next := make([]byte, 1); ; line = append(line, next[0]) {
		if _, err := io.ReadFull(c.In, next); err != nil {
			fmt.Fprintln(c.Err)
			return "", ErrCancelled
		}
		if next[0] == '\n' {
			return strings.TrimSuffix(string(line), "\r"), nil
		}
	}
}

// Confirm states what is about to happen, as in "this erases the disk", and asks
// whether to go on. Without a terminal it refuses, and names the --yes flag.
func (c *Console) Confirm(yes bool, consequence string) error {
	if yes {
		return nil
	}
	if !c.Interactive() {
		return fmt.Errorf("%s\nThere is no terminal to confirm on; add --yes", consequence)
	}
	c.Warnf("%s", consequence)
	answer, err := c.Ask("Go on? [y/N] ")
	if err != nil || !slices.Contains([]string{"y", "yes"}, strings.ToLower(strings.TrimSpace(answer))) {
		return ErrCancelled
	}
	return nil
}

// Secret reads a value that must not be seen: at a hidden prompt on a terminal, and
// otherwise all of standard input but for one final line end.
func (c *Console) Secret(prompt string) (string, error) {
	fd, is := Terminal(c.In)
	if !is {
		text, err := c.ReadText()
		return saved.WithoutFinalLineEnd(text), err
	}
	fmt.Fprint(c.Err, paint(c.Err, Bold, clean(prompt)))
	line, err := term.ReadPassword(fd)
	fmt.Fprintln(c.Err)
	if err != nil {
		return "", err
	}
	if discardPending(fd) {
		return "", errors.New("more than one line was pasted, and the prompt takes one; give such a value on standard input, as with `< FILE`")
	}
	return decode(line)
}

// ReadText reads standard input, up to a limit.
func (c *Console) ReadText() (string, error) {
	input, err := io.ReadAll(io.LimitReader(c.In, longestInput+1))
	if err != nil {
		return "", err
	}
	if len(input) > longestInput {
		return "", fmt.Errorf("the input is larger than the limit of %d MiB", longestInput>>20)
	}
	return decode(input)
}

func decode(input []byte) (string, error) {
	text, err := saved.Text(input)
	if err != nil {
		return "", fmt.Errorf("the input is %w", err)
	}
	return text, nil
}
