package private

import (
	"errors"
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

// newSpace takes a user namespace too, unless we are root. In it the user keeps their ids.
func newSpace() *syscall.SysProcAttr {
	uid, gid := os.Geteuid(), os.Getegid()
	if uid == 0 {
		return &syscall.SysProcAttr{Cloneflags: unix.CLONE_NEWNS}
	}
	return &syscall.SysProcAttr{
		Cloneflags: unix.CLONE_NEWNS | unix.CLONE_NEWUSER, AmbientCaps: []uintptr{unix.CAP_SYS_ADMIN},
		UidMappings: []syscall.SysProcIDMap{{ContainerID: uid, HostID: uid, Size: 1}},
		GidMappings: []syscall.SysProcIDMap{{ContainerID: gid, HostID: gid, Size: 1}},
	}
}

// isolate keeps our mounts from spreading outward; those made outside still come in.
// It fails where AppArmor grants a namespace but no rights in it, or seccomp knows no open_tree.
func isolate() error {
	if err := unix.Mount("", "/", "", unix.MS_REC|unix.MS_SLAVE, ""); err != nil {
		return os.NewSyscallError("mount", err)
	}
	probe, err := unix.OpenTree(unix.AT_FDCWD, "/", unix.OPEN_TREE_CLOEXEC)
	if err != nil {
		return os.NewSyscallError("open_tree", err)
	}
	return unix.Close(probe)
}

// bequeathNoRights empties the thread's inheritable capabilities, and with them the ambient ones.
func bequeathNoRights() error {
	if os.Geteuid() == 0 {
		return nil
	}
	header, sets := unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}, [2]unix.CapUserData{}
	if err := unix.Capget(&header, &sets[0]); err != nil {
		return os.NewSyscallError("capget", err)
	}
	sets[0].Inheritable, sets[1].Inheritable = 0, 0
	return os.NewSyscallError("capset", unix.Capset(&header, &sets[0]))
}

func copyMount(point string) (int, error) {
	return unix.OpenTree(unix.AT_FDCWD, point, unix.OPEN_TREE_CLONE|unix.OPEN_TREE_CLOEXEC)
}

func attach(tree *os.File, dir string) error {
	return os.NewSyscallError("move_mount", unix.MoveMount(int(tree.Fd()), "", unix.AT_FDCWD, dir, unix.MOVE_MOUNT_F_EMPTY_PATH))
}

func detach(dir string) error {
	return os.NewSyscallError("umount", unix.Unmount(dir, unix.MNT_DETACH|unix.UMOUNT_NOFOLLOW))
}

func mountMemory(dir string) error {
	return os.NewSyscallError("mount", unix.Mount("tmpfs", dir, "tmpfs", unix.MS_NOSUID|unix.MS_NODEV, "mode=700"))
}

func bind(from, onto string) error {
	return os.NewSyscallError("mount", unix.Mount(from, onto, "", unix.MS_BIND, ""))
}

func socketPair(kind int) (ours, theirs *os.File, err error) {
	pair, err := unix.Socketpair(unix.AF_UNIX, kind|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return nil, nil, os.NewSyscallError("socketpair", err)
	}
	return os.NewFile(uintptr(pair[0]), "socket"), os.NewFile(uintptr(pair[1]), "socket"), nil
}

// receive returns one message and the files that came with it.
func receive(socket *os.File) (text string, files []*os.File, err error) {
	data, rights := make([]byte, unix.PathMax), make([]byte, unix.CmsgSpace(2*4))
	var size, rightsSize int
	for err = unix.EINTR; errors.Is(err, unix.EINTR); {
		size, rightsSize, _, _, err = unix.Recvmsg(int(socket.Fd()), data, rights, unix.MSG_CMSG_CLOEXEC)
	}
	if err != nil {
		return "", nil, err
	}
	messages, err := unix.ParseSocketControlMessage(rights[:rightsSize])
	for _, message := range messages {
		fds, _ := unix.ParseUnixRights(&message) // only our own processes hold the other end
		for _, fd := range fds {
			files = append(files, os.NewFile(uintptr(fd), "received"))
		}
	}
	return string(data[:size]), files, err
}
