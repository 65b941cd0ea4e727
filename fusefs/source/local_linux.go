package source

// IsLocal reports whether the root is on a disk of this machine, where reads that nobody has asked for cost little.
func (r *Root) IsLocal() bool { return isLocal(r.dir) }
