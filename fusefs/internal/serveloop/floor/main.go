//go:build linux

// Command floor serves a copy of a folder from memory, through utf8fs's own loop, and
// answers each request at once. scripts/bench times it: no mount that is told of every
// open can be faster.
//
// Usage: floor SOURCE DIR
package main

import (
	"io/fs"
	"log"
	"os"
	"path/filepath"
	"time"

	"github.com/hanwen/go-fuse/v2/fuse"

	"github.com/utf8fs/utf8fs/fusefs/internal/serveloop"
)

type node struct {
	attr     fuse.Attr
	data     []byte
	listing  []fuse.DirEntry
	children map[string]*node
}

type server struct {
	fuse.RawFileSystem
	nodes []*node // by their number, which starts at 1
}

func main() {
	if len(os.Args) != 3 {
		log.Fatal("usage: floor SOURCE DIR")
	}
	s := &server{fuse.NewDefaultRawFileSystem(), []*node{nil}}
	if err := s.load(os.Args[1]); err != nil {
		log.Fatal(err)
	}
	loop, err := serveloop.Mount(s, os.Args[2], &fuse.MountOptions{MaxWrite: 128 << 10, ExtraCapabilities: fuse.CAP_READDIRPLUS_AUTO})
	if err != nil {
		log.Fatal(err)
	}
	loop.Serve()
}

func (s *server) load(root string) error {
	folders := map[string]*node{}
	root = filepath.Clean(root)
	return filepath.WalkDir(root, func(path string, d fs.DirEntry, err error) error {
		if err != nil || !d.IsDir() && !d.Type().IsRegular() {
			return err
		}
		info, err := d.Info()
		if err != nil {
			return err
		}
		n := &node{attr: *fuse.ToAttr(info)}
		n.attr.Ino, s.nodes = uint64(len(s.nodes)), append(s.nodes, n)
		if parent := folders[filepath.Dir(path)]; path != root {
			parent.children[d.Name()] = n
			parent.listing = append(parent.listing, fuse.DirEntry{Name: d.Name(), Mode: n.attr.Mode, Ino: n.attr.Ino})
		}
		if d.IsDir() {
			folders[path], n.children = n, map[string]*node{}
		} else {
			n.data, err = os.ReadFile(path)
		}
		return err
	})
}

func (s *server) Lookup(_ <-chan struct{}, in *fuse.InHeader, name string, out *fuse.EntryOut) fuse.Status {
	if n := s.nodes[in.NodeId].children[name]; n != nil {
		out.NodeId, out.Attr = n.attr.Ino, n.attr
	}
	out.SetEntryTimeout(time.Hour)
	out.SetAttrTimeout(time.Hour)
	return fuse.OK
}

func (s *server) GetAttr(_ <-chan struct{}, in *fuse.GetAttrIn, out *fuse.AttrOut) fuse.Status {
	out.Attr = s.nodes[in.NodeId].attr
	out.SetTimeout(time.Hour)
	return fuse.OK
}

func (*server) Open(_ <-chan struct{}, _ *fuse.OpenIn, out *fuse.OpenOut) fuse.Status {
	out.OpenFlags = fuse.FOPEN_KEEP_CACHE | fuse.FOPEN_NOFLUSH
	return fuse.OK
}

func (s *server) Read(_ <-chan struct{}, in *fuse.ReadIn, buf []byte) (fuse.ReadResult, fuse.Status) {
	data := s.nodes[in.NodeId].data
	return fuse.ReadResultData(buf[:copy(buf, data[min(in.Offset, uint64(len(data))):])]), fuse.OK
}

// OpenDir has the kernel keep listings, and never ask again.
func (*server) OpenDir(<-chan struct{}, *fuse.OpenIn, *fuse.OpenOut) fuse.Status { return fuse.ENOSYS }

func (s *server) unlisted(in *fuse.ReadIn) []fuse.DirEntry {
	listing := s.nodes[in.NodeId].listing
	return listing[min(in.Offset, uint64(len(listing))):]
}

func (s *server) ReadDir(_ <-chan struct{}, in *fuse.ReadIn, out *fuse.DirEntryList) fuse.Status {
	for _, entry := range s.unlisted(in) {
		if !out.AddDirEntry(entry) {
			break
		}
	}
	return fuse.OK
}

func (s *server) ReadDirPlus(_ <-chan struct{}, in *fuse.ReadIn, out *fuse.DirEntryList) fuse.Status {
	for _, entry := range s.unlisted(in) {
		found := out.AddDirLookupEntry(entry)
		if found == nil {
			break
		}
		s.Lookup(nil, &in.InHeader, entry.Name, found)
	}
	return fuse.OK
}
