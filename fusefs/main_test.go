package fusefs_test

import (
	"flag"
	"os"
	"testing"

	"github.com/utf8fs/utf8fs/fusefs/mounttest"
)

func TestMain(m *testing.M) {
	_ = flag.Set("test.parallel", "6") // the tests mostly wait for other processes
	os.Exit(mounttest.Main(m))
}
