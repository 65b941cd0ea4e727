package torture

import (
	"flag"
	"math/rand/v2"
	"os"
	"testing"
	"time"

	"github.com/utf8fs/utf8fs/fusefs/mounttest"
)

var (
	seed       = flag.Uint64("seed", 1, "seed of the random choices")
	operations = flag.Int("operations", 4000, "operations of the model test, over all forms")
	traced     = flag.Int("steps", 24, "steps that a failed model test prints")
	kills      = flag.Int("kills", 12, "kills of the server, over all ways of saving")
	stressTime = flag.Duration("stress", 3*time.Second, "length of the stress test")
	gitTime    = flag.Duration("git", 3*time.Second, "length of the race with git")
	changes    = flag.Int("changes", 40, "changes in each test of changes behind the mount")
)

func TestMain(m *testing.M) { os.Exit(mounttest.Main(m)) }

var must = mounttest.Must

// random returns one of the seed's independent streams.
func random(stream int) *rand.Rand { return rand.New(rand.NewPCG(*seed, uint64(stream))) }

func pick[T any](r *rand.Rand, from []T) T { return from[r.IntN(len(from))] }
