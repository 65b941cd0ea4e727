package mounts

import (
	"strings"
	"testing"
	"testing/fstest"
)

func TestDeniedHint(t *testing.T) {
	for _, system := range []struct{ enabled, profile, want string }{
		{"Y\n", "fusermount3", "AppArmor"}, {"N\n", "fusermount3", "setuid"}, {"Y\n", "usr.bin.man", "setuid"},
	} {
		root := fstest.MapFS{"sys/module/apparmor/parameters/enabled": {Data: []byte(system.enabled)}, "etc/apparmor.d/" + system.profile: {}}
		if hint := deniedHint(root); !strings.Contains(hint, system.want) {
			t.Errorf("%q: %s", system, hint)
		}
	}
}
