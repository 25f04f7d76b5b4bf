package console

import (
	"bufio"
	"context"
	"errors"
	"io"

	"golang.org/x/term"
)

// Raw hands the terminal over to a program elsewhere: every key is read as it is typed, until restore.
func (c *Console) Raw() (restore func(), err error) {
	in, is := Terminal(c.In)
	if !is {
		return nil, errors.New("standard input is not a terminal")
	}
	out, _ := Terminal(c.Out)
	_ = enableEscapes(out) // an old console shows them as text
	before, err := term.MakeRaw(in)
	return func() { _ = term.Restore(in, before) }, err
}

// Size is the size of the window, or 80 by 24 if no stream has one.
func (c *Console) Size() (cols, rows int) {
	for _, stream := range []any{c.Out, c.Err, c.In} {
		if fd, is := Terminal(stream); is {
			if cols, rows, _ = term.GetSize(fd); cols > 0 && rows > 0 {
				return cols, rows
			}
		}
	}
	return 80, 24
}

// OnResize calls resize whenever the window gets a new size, until ctx ends.
func (c *Console) OnResize(ctx context.Context, resize func(cols, rows int)) {
	hints, stop := resizeHints()
	lastCols, lastRows := c.Size()
	go func() {
		defer stop()
		for {
			select {
			case <-ctx.Done():
				return
			case <-hints:
			}
			if cols, rows := c.Size(); cols != lastCols || rows != lastRows {
				lastCols, lastRows = cols, rows
				resize(cols, rows)
			}
		}
	}()
}

// Type copies keys to a program, until they end or until "~." starts a line, as in OpenSSH.
// There "~~" types one tilde. What the program does not take is dropped.
func Type(program io.Writer, keyboard io.Reader) {
	keys := bufio.NewReader(keyboard)
	var typed []byte
	for lineStart, escaped := true, false; ; {
		key, err := keys.ReadByte()
		switch {
		case err != nil || escaped && key == '.':
			_, _ = program.Write(typed)
			return
		case escaped && key != '~':
			typed = append(typed, '~', key)
		case escaped || !lineStart || key != '~':
			typed = append(typed, key)
		}
		escaped, lineStart = lineStart && key == '~', key == '\r' || key == '\n'
		if keys.Buffered() == 0 {
			_, _ = program.Write(typed)
			typed = typed[:0]
		}
	}
}
