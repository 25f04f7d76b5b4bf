package files

import (
	"archive/zip"
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/yurt-spaces/yurt/model"
)

const (
	deepestFolder = 100
	mostEntries   = 500_000 // a zip file's index is held in memory until its end
	longestNames  = 64 << 20
)

// Download is a file, or a folder as a zip archive.
type Download struct {
	Name string // from the space, and not to be trusted
	// Send writes the contents. After an error, what it wrote is incomplete.
	Send func(io.Writer) error
}

// Download finds a file or a folder. It can be sent until ctx ends.
func (s *Service) Download(ctx context.Context, who model.Actor, ref, name string) (Download, error) {
	d, err := s.open(ctx, who, ref)
	if err != nil {
		return Download{}, err
	}
	absolute, info, err := d.find(name)
	if err != nil {
		return Download{}, err
	}
	base, buffer := archiveName(path.Base(absolute)), make([]byte, packetSize)
	if info.IsDir() {
		return Download{base + ".zip", func(to io.Writer) error {
			a := archive{disk: d, zip: zip.NewWriter(bufio.NewWriterSize(to, packetSize)), buffer: buffer}
			if err := a.add(absolute, base, info, nil); err != nil {
				return err
			}
			return errors.Join(a.noteLeftOut(base), a.zip.Close())
		}}, nil
	}
	if !info.Mode().IsRegular() {
		return Download{}, model.Errorf(model.ErrInvalid, "%q is neither a file nor a folder", name)
	}
	file, err := d.Open(absolute)
	return Download{base, func(to io.Writer) error { return pour(to, file, buffer) }}, explain(err, name)
}

// archiveName replaces what some system reads as a step to another folder or drive.
func archiveName(name string) string {
	if strings.Trim(name, ". ") == "" {
		return "_" + name
	}
	return strings.NewReplacer("/", "_", `\`, "_", ":", "_").Replace(name)
}

type archive struct {
	disk
	zip          *zip.Writer
	buffer       []byte
	count, names int
	leftOut      []string
}

// add writes a tree, or a file whose content may have been read ahead.
// It leaves links out, since one could lead an unpacker out of its folder.
func (a *archive) add(source, name string, info fs.FileInfo, content []byte) error {
	header := &zip.FileHeader{Name: name, Modified: info.ModTime(), Method: zip.Deflate}
	header.SetMode(info.Mode() & (fs.ModeDir | fs.ModePerm))
	switch {
	case strings.Count(name, "/") > deepestFolder:
		return errors.New("the folder is too deep for an archive")
	case info.IsDir():
		return a.addFolder(source, header)
	case !info.Mode().IsRegular():
		a.leftOut = append(a.leftOut, strconv.Quote(name))
		return nil
	}
	to, err := a.zip.CreateHeader(header)
	if err != nil {
		return err
	}
	if content != nil {
		_, err := to.Write(content)
		return err
	}
	file, err := a.Open(source)
	if err != nil {
		return err
	}
	defer file.Close()
	return pour(to, file, a.buffer)
}

// noteLeftOut writes beside the folder, where no name of the space's can be.
func (a *archive) noteLeftOut(folder string) error {
	if len(a.leftOut) == 0 {
		return nil
	}
	note, err := a.zip.CreateHeader(&zip.FileHeader{Name: folder + "-left-out.txt", Modified: time.Now(), Method: zip.Deflate})
	if err == nil {
		_, err = fmt.Fprintf(note, "These links and special files are not in the archive. `yurt cp` copies links.\n\n%s\n", strings.Join(a.leftOut, "\n"))
	}
	return err
}

func (a *archive) addFolder(source string, header *zip.FileHeader) error {
	header.Name += "/"
	if _, err := a.zip.CreateHeader(header); err != nil {
		return err
	}
	entries, err := a.entries(source)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		a.names += len(header.Name) + len(entry.Name())
	}
	if a.count += len(entries); a.count > mostEntries || a.names > longestNames {
		return errTooLong
	}
	return a.addEntries(source, header.Name, entries)
}

func (a *archive) addEntries(source, prefix string, entries []fs.FileInfo) error {
	// Folders go last, so that nothing read ahead is held while they are written.
	folders := slices.DeleteFunc(slices.Clone(entries), func(entry fs.FileInfo) bool { return !entry.IsDir() })
	others := slices.DeleteFunc(entries, fs.FileInfo.IsDir)
	taken := map[string]int{}
	for _, batch := range append(slices.Collect(slices.Chunk(others, readTogether)), folders) {
		for i, content := range a.readAhead(source, batch) {
			name := archiveName(batch[i].Name())
			for taken[name]++; taken[name] > 1; taken[name]++ { // two names may have become one
				name += fmt.Sprintf("~%d", taken[name])
			}
			if err := a.add(path.Join(source, batch[i].Name()), prefix+name, batch[i], content); err != nil {
				return err
			}
		}
	}
	return nil
}
