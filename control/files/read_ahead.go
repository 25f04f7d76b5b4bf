package files

import (
	"io"
	"io/fs"
	"path"
	"sync"
)

// A small file costs four round trips and little else, so several are read together.
const (
	readTogether = 32
	smallFile    = 64 << 10
)

// readAhead returns the contents of those entries of a folder that are small files, and nil for the others.
func (d disk) readAhead(folder string, entries []fs.FileInfo) [][]byte {
	contents := make([][]byte, len(entries))
	var reads sync.WaitGroup
	for i, entry := range entries {
		if entry.Mode().IsRegular() && entry.Size() >= 0 && entry.Size() <= smallFile {
			reads.Go(func() { contents[i] = d.readSmall(path.Join(folder, entry.Name()), entry.Size()) })
		}
	}
	reads.Wait()
	return contents
}

// readSmall returns nil for a file that has grown, and after any trouble: reading it the ordinary way then says why.
func (d disk) readSmall(name string, size int64) []byte {
	defer func() { _ = recover() }() // a malformed reply can make the client panic
	file, err := d.Open(name)
	if err != nil {
		return nil
	}
	defer file.Close()
	content := make([]byte, size+1)
	if n, err := file.Read(content); err == io.EOF { //nolint:errorlint // a wrapped EOF is a lost connection
		return content[:n]
	}
	return nil
}
