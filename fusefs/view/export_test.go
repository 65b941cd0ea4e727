//go:build linux

package view

// Entries counts what the FS holds for single files, in the tree and in its tables.
func (fs *FS) Entries() int {
	files := len(fs.descendants(fs.Root())) - 1
	fs.mu.RLock()
	defer fs.mu.RUnlock()
	fs.inodes.mu.Lock()
	defer fs.inodes.mu.Unlock()
	return files + len(fs.linked) + len(fs.linkedAs) + len(fs.inodes.kept) + len(fs.inodes.taken)
}
