package config

import (
	"slices"
	"strings"
	"testing"

	"github.com/utf8fs/utf8fs/fusefs/control"
)

func TestOptionList(t *testing.T) {
	for list, want := range map[string]string{
		"defaults,noatime,nofail,_netdev,user=me,x-systemd.automount": "",
		"ro,allow_other,encoding=CP936":                               "--encoding=gbk --read-only --allow-other",
		"rule=*.bat=gbk,crlf,rule=*.rc=utf-16le,bom,crlf,nodev":       "--rule=*.bat=gbk,crlf --rule=*.rc=utf-16le,bom,crlf",
		"rule=*.{c,h}=sjis,eol=keep":                                  "--rule=*.{c,h}=shift_jis --eol=keep",
		"exclude-encoding=big5,euc-kr,fold":                           "--exclude-encoding=big5 --exclude-encoding=euc-kr --fold",
		`raw-for="hg,cvs",log="/var/a,b"`:                             "--raw-for=hg --raw-for=cvs --log=/var/a,b",
	} {
		var flags Flags
		if err := flags.addList(list); err != nil {
			t.Errorf("%s: %v", list, err)
		} else if got := Args(flags.Over(control.Options{})); !slices.Equal(got, strings.Fields(want)) {
			t.Errorf("%s gives %q, want %q", list, got, want)
		}
	}
	for _, list := range []string{"frob", "encoding", "encoding=klingon", "rule=*.c", "fold=maybe"} {
		if new(Flags).addList(list) == nil {
			t.Errorf("%s is accepted", list)
		}
	}
}

// A file in the source is a stranger's: it gives an error with its place, or sets only what it may.
func FuzzSourceFile(f *testing.F) {
	for _, seed := range []string{"encoding = 'gbk'\nrule = ['*.c=big5']", "log = '/x'", "[a.b]\nc = 1", "a = [\n", "=", "rule = [[]]\n\n"} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		var o control.Options
		if err := parseFile(&o, "name", text, true); err != nil && !strings.HasPrefix(err.Error(), "name:") {
			t.Errorf("the error has no place: %v", err)
		}
		o.Encoding, o.Rules, o.Exclude = nil, nil, nil
		if args := Args(o); len(args) > 0 {
			t.Errorf("the file set %q", args)
		}
	})
}
