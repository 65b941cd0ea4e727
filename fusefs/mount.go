//go:build linux

package fusefs

import (
	"cmp"
	"errors"
	"log"
	"os"
	"slices"
	"strings"
	"sync"

	"github.com/hanwen/go-fuse/v2/fuse"
	"golang.org/x/sys/unix"

	"github.com/utf8fs/utf8fs/codec/detect"
	"github.com/utf8fs/utf8fs/fusefs/caller"
	"github.com/utf8fs/utf8fs/fusefs/control"
	"github.com/utf8fs/utf8fs/fusefs/internal/kcache"
	"github.com/utf8fs/utf8fs/fusefs/internal/prefetch"
	"github.com/utf8fs/utf8fs/fusefs/internal/serveloop"
	"github.com/utf8fs/utf8fs/fusefs/save"
	"github.com/utf8fs/utf8fs/fusefs/source"
	"github.com/utf8fs/utf8fs/fusefs/view"
	"github.com/utf8fs/utf8fs/records"
)

// mount answers the kernel's requests.
type mount struct {
	fuse.RawFileSystem // ENOSYS, for which the kernel has fallbacks

	src     *source.Source
	options control.Options
	host    control.Host

	view     *view.FS
	cache    kcache.Cache
	callers  *caller.Table
	prefetch *prefetch.Prefetcher

	// noOpenDir is like the cache's NoOpen, for folders.
	noOpenDir bool
	// mapsDirect says that a handle which bypasses the page cache can still be mapped.
	mapsDirect bool
	// answersAside says that stored attributes can be given out on a view node.
	answersAside bool

	nodes   nodeTable
	handles handleTable
	binds   binds
	retries retries
}

// Server is a live mount.
type Server struct {
	m    *mount
	done chan struct{}
	once sync.Once
}

// Mount serves the folder or archive at sourcePath on dir, which must exist,
// and returns when the mount is ready. dir may be the source itself. Mount sets
// the process's umask to 0, as it is the caller's that applies to new files.
func Mount(sourcePath, dir string, o control.Options, host control.Host) (*Server, error) {
	dir, err := source.RealPath(dir)
	if err != nil {
		return nil, err
	}
	src, err := source.Open(sourcePath, o.Config)
	if err != nil {
		return nil, err
	}
	// The first file would wait for these, and meets any error again.
	go detect.Load()
	go func() { _ = src.Forms.Refresh() }()
	_, readOnly := src.Writable()
	src.Log.Echo, o.LogPath, o.ReadOnly = host.Echo, src.Log.Path(), o.ReadOnly || readOnly != nil
	m, err := newMount(src, dir, o, host)
	if err != nil {
		return nil, errors.Join(err, src.Close())
	}
	unix.Umask(0)
	loop, err := serveloop.Mount(m, m.host.Point, m.mountOptions())
	if errors.Is(err, serveloop.ErrNoDevice) {
		err = errors.Join(err, Detach(m.host.Point, true))
	}
	if err != nil {
		return nil, errors.Join(err, m.view.Close(), src.Close())
	}
	m.callers.Mounted(m.host.Point)
	s := &Server{m: m, done: make(chan struct{})}
	go func() {
		loop.Serve()
		s.finish()
	}()
	return s, nil
}

func newMount(src *source.Source, dir string, o control.Options, host control.Host) (m *mount, err error) {
	host.Point = cmp.Or(host.Point, dir)
	m = &mount{
		RawFileSystem: fuse.NewDefaultRawFileSystem(), src: src, options: o, host: host,
		callers:  caller.NewTable(caller.Options{RawFor: o.RawFor, ViewFor: o.ViewFor, Dir: dir}),
		prefetch: prefetch.New(src, inListingOrder),
	}
	// Another user's programs may be hidden from the server.
	if o.AllowOther || m.callers.Unannounced() {
		m.cache.Leases.Stop()
	}
	// A document that has no text must fail its open, and not pass for an empty one.
	m.cache.NoOpen = o.ReadOnly && !o.Siblings.Documents && len(o.RawFor) == 0 && !holdsRepository(src)
	if m.view, err = view.New(src, dir, o, m); err != nil {
		return nil, err
	}
	m.nodes.hold(&inodeOf(m.view.Root()).view) // the first node, and so FUSE_ROOT_ID
	return m, nil
}

func holdsRepository(src *source.Source) bool {
	return slices.ContainsFunc(records.RepositoryNames(), func(name string) bool {
		_, err := src.Stat(name)
		return err == nil
	})
}

func (m *mount) mountOptions() *fuse.MountOptions {
	o := &fuse.MountOptions{
		FsName: m.src.Path, Name: strings.TrimPrefix(control.Type, "fuse."),
		DirectMount: os.Geteuid() == 0, DirectMountFlags: unix.MS_NOSUID | unix.MS_NODEV,
		AllowOther: m.options.AllowOther, EnableAcl: m.options.AllowOther,
		MaxWrite: save.MaxWrite, MaxBackground: 64,
		// With no OPEN there is no RELEASE to end a lock, so locks stay in the kernel.
		EnableLocks: !m.cache.NoOpen,
		// Passthrough is for root alone, and fails other opens of the same file.
		DisabledCapabilities: fuse.CAP_PASSTHROUGH,
		// HANDLE_KILLPRIV_V2 spares each write a request for security.capability.
		ExtraCapabilities: fuse.CAP_ATOMIC_O_TRUNC | fuse.CAP_DONT_MASK | fuse.CAP_READDIRPLUS_AUTO | fuse.CAP_DIRECT_IO_ALLOW_MMAP |
			fuse.CAP_HANDLE_KILLPRIV_V2,
		Logger: log.New(serverLog{m.src}, "", 0),
	}
	if m.options.ReadOnly {
		o.Options, o.DirectMountFlags = append(o.Options, "ro"), o.DirectMountFlags|unix.MS_RDONLY
	}
	if m.options.AllowOther {
		// Otherwise the server is the caller, and the source checks its permissions.
		o.Options = append(o.Options, "default_permissions")
	}
	return o
}

// serverLog passes go-fuse's complaints and recovered panics to the log.
type serverLog struct{ src *source.Source }

func (l serverLog) Write(line []byte) (int, error) {
	l.src.Notice(records.Server, ".", strings.TrimSpace(string(line)))
	return len(line), nil
}

func (m *mount) String() string { return "utf8fs" }

// Init runs before the first request.
func (m *mount) Init(kernel *fuse.Server) {
	settings := kernel.KernelSettings()
	m.cache.NoOpen = m.cache.NoOpen && settings.Flags64()&fuse.CAP_NO_OPEN_SUPPORT != 0
	m.noOpenDir = m.cache.NoOpen && !m.src.Siblings.Any() && settings.Flags64()&fuse.CAP_NO_OPENDIR_SUPPORT != 0
	m.mapsDirect = settings.Flags64()&fuse.CAP_DIRECT_IO_ALLOW_MMAP != 0
	// Linux 5.8 is the first to drop a reply that a notification overtook.
	m.answersAside = settings.SupportsVersion(7, 32) && !m.cache.NoOpen
	m.cache.Connect(notifier{kernel})
	m.view.Start()
}

// notifier is go-fuse's server as a [kcache.Notifier].
type notifier struct{ kernel *fuse.Server }

func (n notifier) DropAttributes(node kcache.ID) bool {
	return n.kernel.InodeNotify(uint64(node), -1, 0) != fuse.ENOENT
}

func (n notifier) DropPages(node kcache.ID, from int64) { n.kernel.InodeNotify(uint64(node), from, 0) }

func (n notifier) DropEntry(dir kcache.ID, name string) { n.kernel.EntryNotify(uint64(dir), name) }

func (n notifier) StorePages(node kcache.ID, off int64, data []byte) bool {
	return n.kernel.InodeNotifyStoreCache(uint64(node), off, data).Ok()
}
