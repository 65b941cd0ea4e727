// Package torture holds the tests that try to break a real mount: random
// operations against a model, kills and full disks, many programs at once, git
// racing editors, and changes behind the mount.
//
// Each is short by default, and has a flag that scales it up:
//
//	go test ./fusefs/torture -timeout 1h -run ModelOnView -operations 500000
//	go test ./fusefs/torture -timeout 1h -run ModelOnMount -operations 500000
//	go test ./fusefs/torture -timeout 1h -run Kill -kills 1000
//	go test ./fusefs/torture -timeout 1h -run Stress -stress 5m
//	go test ./fusefs/torture -timeout 1h -run GitRace -git 1m
//	go test ./fusefs/torture -timeout 1h -run 'Behind|TwoMounts|Listings|Settle' -changes 5000
//
// -seed picks other random choices. TMPDIR picks the source's file system: one made
// by mkfs.ext4 -I 128 has whole seconds and no birth times, and reuses inodes at once.
package torture
