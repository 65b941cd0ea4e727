package gitview

import (
	"bufio"
	"bytes"
	"crypto/sha1"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"hash"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/utf8fs/utf8fs/fusefs/source"
)

// objects reads objects through one git cat-file.
type objects struct {
	process *exec.Cmd
	names   io.WriteCloser
	pipe    io.ReadCloser
	answers *bufio.Reader
}

type object struct {
	id, kind string
	// data is nil unless this is a blob that is small enough to convert.
	data []byte
}

var errNoBlob = errors.New("no such blob, or it is too large")

// startObjects takes a git that has no subcommand yet.
func startObjects(git *exec.Cmd) (o *objects, err error) {
	git.Args = append(git.Args, "cat-file", "--batch")
	o = &objects{process: git}
	if o.names, err = git.StdinPipe(); err != nil {
		return nil, err
	}
	if o.pipe, err = git.StdoutPipe(); err != nil {
		return nil, err
	}
	o.answers = bufio.NewReaderSize(o.pipe, 64<<10)
	return o, git.Start()
}

func (o *objects) close() {
	if o != nil {
		_, _, _ = o.names.Close(), o.pipe.Close(), o.process.Wait() // all that was asked for has been read
	}
}

// get takes any name that git knows. For one that it does not, the kind is "".
func (o *objects) get(name string) (object, error) {
	if strings.ContainsAny(name, "\r\n") {
		return object{}, nil
	}
	if _, err := io.WriteString(o.names, name+"\n"); err != nil {
		return object{}, errors.New("git cat-file has ended") // EPIPE would pass for that of our own output
	}
	header, err := o.answers.ReadString('\n')
	fields := strings.Fields(header)
	if err != nil || len(fields) != 3 {
		return object{}, err
	}
	size, err := strconv.Atoi(fields[2])
	if err != nil {
		return object{}, nil //nolint:nilerr // it is "NAME missing", with a space in the name
	}
	found := object{id: fields[0], kind: fields[1]}
	if found.kind != "blob" || size > source.MaxRewrite {
		_, err = o.answers.Discard(size + 1)
		return found, err
	}
	found.data = make([]byte, size+1)
	_, err = io.ReadFull(o.answers, found.data)
	found.data = found.data[:size]
	return found, err
}

func (o *objects) blob(name string) ([]byte, error) {
	found, err := o.get(name)
	if err == nil && found.data == nil {
		err = errNoBlob
	}
	return found.data, err
}

// repository returns the reader of the repository's own objects.
func (s *session) repository() (_ *objects, err error) {
	if s.objects == nil {
		if s.objects, err = startObjects(s.here()); err != nil {
			s.objects = nil
		}
	}
	return s.objects, err
}

// version returns the stored bytes of the blob that a diff names. That of a work tree's file is in no repository.
func (s *session) version(path, id string) ([]byte, bool) {
	if id == "" {
		return nil, false
	}
	if repository, err := s.repository(); err == nil {
		if stored, err := repository.blob(id); err == nil {
			return stored, true
		}
	}
	file := filepath.Join(s.top, path)
	if info, err := os.Lstat(file); err != nil || !info.Mode().IsRegular() || info.Size() > source.MaxRewrite {
		return nil, false
	}
	stored, _ := os.ReadFile(file) // failing that, the hash differs
	if !hashesTo(stored, id) {
		stored = bytes.ReplaceAll(stored, []byte("\r\n"), []byte("\n")) // as core.autocrlf does
	}
	return stored, hashesTo(stored, id)
}

// hashesTo reports whether the name of a blob with this content starts with id.
func hashesTo(content []byte, id string) bool {
	for _, h := range []hash.Hash{sha1.New(), sha256.New()} {
		fmt.Fprintf(h, "blob %d\x00", len(content))
		if h.Write(content); strings.HasPrefix(hex.EncodeToString(h.Sum(nil)), id) {
			return true
		}
	}
	return false
}
