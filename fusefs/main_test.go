package fusefs_test

import (
	"os"
	"testing"

	"github.com/utf8fs/utf8fs/internal/mounttest"
)

func TestMain(m *testing.M) { os.Exit(mounttest.Main(m)) }
