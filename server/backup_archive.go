package server

import (
	"archive/tar"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
)

// pack writes a backup: a gzipped tar archive of the key and the database.
func (d dataDir) pack(file string) error {
	out, err := os.OpenFile(file, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	zipped := gzip.NewWriter(out)
	archive := tar.NewWriter(zipped)
	return errors.Join(d.packFile(archive, keyName), d.packFile(archive, databaseName), archive.Close(), zipped.Close(), out.Sync(), out.Close())
}

func (d dataDir) packFile(archive *tar.Writer, name string) error {
	file, err := os.Open(filepath.Join(string(d), name))
	if err != nil {
		return err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	if err := archive.WriteHeader(&tar.Header{Name: name, Mode: 0o600, Size: info.Size(), ModTime: info.ModTime()}); err != nil {
		return err
	}
	_, err = io.Copy(archive, file)
	return err
}

// isBackup goes by how a file begins.
func isBackup(file string) bool {
	in, err := os.Open(file)
	if err != nil {
		return false
	}
	defer in.Close()
	zipped, err := gzip.NewReader(in)
	if err != nil {
		return false
	}
	first, err := tar.NewReader(zipped).Next()
	return err == nil && first.Name == keyName
}

// unpack fills the folder from a backup, all of which it checks against gzip's checksum.
func (d dataDir) unpack(file string) error {
	in, err := os.Open(file)
	if err != nil {
		return err
	}
	defer in.Close()
	zipped, err := gzip.NewReader(in)
	if err != nil {
		return fmt.Errorf("%s is not a Yurt backup: %w", file, err)
	}
	if err = d.unpackFiles(tar.NewReader(zipped)); err == nil {
		_, err = io.Copy(io.Discard, zipped) // the checksum follows the archive's end
	}
	if _, ofThisMachine := errors.AsType[*fs.PathError](err); err != nil && !ofThisMachine {
		return fmt.Errorf("%s is damaged or cut short: %w", file, err)
	}
	return err
}

func (d dataDir) unpackFiles(archive *tar.Reader) error {
	for {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
		name := path.Clean(header.Name)
		if name != keyName && name != databaseName {
			continue
		}
		out, err := os.OpenFile(filepath.Join(string(d), name), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
		if err != nil {
			return err
		}
		_, err = io.Copy(out, archive)
		if err := errors.Join(err, out.Close()); err != nil {
			return err
		}
	}
}
