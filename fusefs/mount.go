//go:build linux

package fusefs

import (
	"errors"
	"log"
	"os"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/hanwen/go-fuse/v2/fuse"
	lru "github.com/hashicorp/golang-lru/v2"
	"golang.org/x/sys/unix"

	"github.com/utf8fs/utf8fs/codec/detect"
	"github.com/utf8fs/utf8fs/fusefs/control"
	"github.com/utf8fs/utf8fs/fusefs/internal/serveloop"
	"github.com/utf8fs/utf8fs/fusefs/source"
	"github.com/utf8fs/utf8fs/records"
)

// maxWrite is the size of the largest read or write request.
const maxWrite = 1 << 20

// mount answers the kernel's requests.
type mount struct {
	fuse.RawFileSystem // ENOSYS, for which the kernel has fallbacks

	src     *source.Source
	options control.Options
	dir     string
	// noOpen is a read-only mount on which the kernel opens files without asking.
	noOpen, noOpenDir bool
	// mapsDirect says that a handle which bypasses the page cache can still be mapped.
	mapsDirect bool

	tree     sync.RWMutex
	root     *file
	nodes    map[uint64]*node
	linked   map[records.ID]*file // files with several names
	linkedAs map[*file]records.ID
	lastID   atomic.Uint64

	handles  handleTable
	inodes   inodeNumbers
	callers  callers
	leases   leases
	binds    binds
	ghosts   ghosts
	retries  retries
	scan     scan
	backlog  backlog
	misses   misses
	applied  applied
	recent   recentReads
	watcher  *watcher
	notifier *notifier
	temps    *lru.Cache[records.ID, *temp]
	refusals *lru.Cache[string, string] // by path
	// replaced holds the names whose file was replaced or removed behind the mount.
	replaced *lru.Cache[link, struct{}]
	// own holds the modification time that this mount last gave to a file, which outlasts the kernel's interest in it.
	own *lru.Cache[records.ID, int64]
	// reports counts the times that the watcher has reported changes.
	reports atomic.Uint64
	// reviewed is the generation of forms that the kernel's caches agree with.
	reviewed atomic.Uint64
	// ending keeps new saves from starting.
	ending atomic.Bool
}

// Server is a live mount.
type Server struct {
	m    *mount
	done chan struct{}
	once sync.Once
}

// Mount serves the folder or zip file at sourcePath on dir, which must exist,
// and returns when the mount is ready. echo, if not nil, is given every log
// entry. Mount sets the process's umask to 0, as it is the caller's that
// applies to new files.
func Mount(sourcePath, dir string, o control.Options, echo func(records.Entry)) (*Server, error) {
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
	src.Log.Echo, o.LogPath, o.ReadOnly = echo, src.Log.Path(), o.ReadOnly || src.Root == nil
	m, err := newMount(src, dir, o)
	if err != nil {
		return nil, errors.Join(err, src.Close())
	}
	unix.Umask(0)
	loop, err := serveloop.Mount(m, dir, m.mountOptions())
	if errors.Is(err, serveloop.ErrNoDevice) {
		err = errors.Join(err, Detach(dir, true))
	}
	if err != nil {
		return nil, errors.Join(err, m.watcher.close(), src.Close())
	}
	s := &Server{m: m, done: make(chan struct{})}
	go func() {
		loop.Serve()
		s.finish()
	}()
	return s, nil
}

func newMount(src *source.Source, dir string, o control.Options) (*mount, error) {
	const remembered = 4096
	m := &mount{
		RawFileSystem: fuse.NewDefaultRawFileSystem(), src: src, options: o, dir: dir,
		nodes: map[uint64]*node{}, linked: map[records.ID]*file{}, linkedAs: map[*file]records.ID{},
	}
	info, err := src.Stat(".")
	if err != nil {
		return nil, err
	}
	m.temps, _ = lru.New[records.ID, *temp](maxTemps) // fails only for a size below 1
	m.refusals, _ = lru.New[string, string](remembered)
	m.replaced, _ = lru.New[link, struct{}](remembered)
	m.own, _ = lru.New[records.ID, int64](remembered)
	m.inodes.device, m.callers.rawFor = info.Dev, o.RawFor
	// Nothing announces these programs before they look at a file.
	m.leases.off = len(o.RawFor) > 0 || o.AllowOther
	m.noOpen = o.ReadOnly && len(o.RawFor) == 0 && !holdsRepository(src)
	m.root = m.newFile(info)
	m.root.view.lookups, m.root.known = 1, 1
	m.nodes[fuse.FUSE_ROOT_ID] = &m.root.view
	m.watcher = newWatcher()
	return m, nil
}

func holdsRepository(src *source.Source) bool {
	_, git := src.Stat(".git")
	_, svn := src.Stat(".svn")
	return git == nil || svn == nil
}

func (m *mount) mountOptions() *fuse.MountOptions {
	o := &fuse.MountOptions{
		FsName: m.src.Path, Name: strings.TrimPrefix(control.Type, "fuse."),
		DirectMount: os.Geteuid() == 0, DirectMountFlags: mountFlags(m.options.ReadOnly),
		AllowOther: m.options.AllowOther, EnableAcl: m.options.AllowOther,
		MaxWrite: maxWrite, MaxBackground: 64,
		// With no OPEN there is no RELEASE to end a lock, so locks stay in the kernel.
		EnableLocks: !m.noOpen,
		// Passthrough is for root alone, and fails other opens of the same file.
		DisabledCapabilities: fuse.CAP_PASSTHROUGH,
		ExtraCapabilities:    fuse.CAP_ATOMIC_O_TRUNC | fuse.CAP_DONT_MASK | fuse.CAP_READDIRPLUS_AUTO | fuse.CAP_DIRECT_IO_ALLOW_MMAP | capKillPrivileges,
		Logger:               log.New(serverLog{m}, "", 0),
	}
	if m.options.ReadOnly {
		o.Options = append(o.Options, "ro")
	}
	if m.options.AllowOther {
		// Otherwise the server is the caller, and the source checks its permissions.
		o.Options = append(o.Options, "default_permissions")
	}
	return o
}

// serverLog passes go-fuse's complaints and recovered panics to the log.
type serverLog struct{ m *mount }

func (l serverLog) Write(line []byte) (int, error) {
	l.m.notice(records.Server, ".", strings.TrimSpace(string(line)))
	return len(line), nil
}

func (m *mount) notice(reason records.Reason, path, message string) {
	_ = m.src.Log.Write(records.Entry{Event: records.Notice, Reason: reason, Path: path, Message: message})
}

func (m *mount) String() string { return "utf8fs" }

// Init runs before the first request.
func (m *mount) Init(kernel *fuse.Server) {
	settings := kernel.KernelSettings()
	m.noOpen = m.noOpen && settings.Flags64()&fuse.CAP_NO_OPEN_SUPPORT != 0
	m.noOpenDir = m.noOpen && settings.Flags64()&capNoOpenDir != 0
	m.mapsDirect = settings.Flags64()&fuse.CAP_DIRECT_IO_ALLOW_MMAP != 0
	m.notifier = newNotifier(kernel)
	// Linux 5.8 is the first to drop a reply that a notification overtook.
	m.leases.canAnswerAside = settings.SupportsVersion(7, 32) && !m.noOpen
	m.root.mu.Lock()
	defer m.root.mu.Unlock()
	m.watch(m.root)
	m.watcher.start(m.changedBehind)
}
