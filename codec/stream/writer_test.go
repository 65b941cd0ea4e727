package stream

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"math/rand/v2"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"
)

// A screen is a destination that a test can read while a timer writes to it.
type screen struct {
	mu   sync.Mutex
	text []byte
}

func (s *screen) Write(p []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.text = append(s.text, p...)
	return len(p), nil
}

func (s *screen) want(t *testing.T, text string) {
	t.Helper()
	s.mu.Lock()
	defer s.mu.Unlock()
	if string(s.text) != text {
		t.Fatalf("the output is %q, want %q", s.text, text)
	}
}

func write(t *testing.T, w io.Writer, data []byte) {
	t.Helper()
	if n, err := w.Write(data); n != len(data) || err != nil {
		t.Errorf("Write = %d, %v", n, err)
	}
}

func TestPromptsAreNotHeldBack(t *testing.T) {
	for _, s := range []stretch{plain("Password: "), plain("继续？"), gbk("请按任意键继续"), le("Continue? "), plain("ok\n")} {
		synctest.Test(t, func(t *testing.T) {
			var out screen
			data, want := join(t, s)
			write(t, NewWriter(&out, Options{}), data)
			time.Sleep(2 * pauseWait)
			out.want(t, want)
		})
	}
}

func TestPlainLinesGoOutAtOnce(t *testing.T) {
	const line = "compiling the main package\n"
	var out screen
	write(t, NewWriter(&out, Options{}), []byte(line))
	out.want(t, line)
}

func TestATrickleIsNotHeldBack(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var out screen
		w := NewWriter(&out, Options{})
		for range 3 {
			write(t, w, []byte("."))
			time.Sleep(plainWait * 2 / 5)
		}
		out.want(t, "...")
	})
}

func TestASlowWriter(t *testing.T) {
	for _, stretches := range [][]stretch{{gbk(chinese)}, {le(warning), plain("编译完成 ✅\n")}, {be(japanese)}} {
		synctest.Test(t, func(t *testing.T) {
			var out screen
			w := NewWriter(&out, Options{})
			data, want := join(t, stretches...)
			for i := range data {
				write(t, w, data[i:i+1])
				time.Sleep(5 * time.Millisecond)
			}
			time.Sleep(2 * pauseWait)
			out.want(t, want)
		})
	}
}

func TestHeldBytesAreBounded(t *testing.T) {
	noise := make([]byte, 200_000)
	if _, err := rand.NewChaCha8([32]byte{}).Read(noise); err != nil {
		t.Fatal(err)
	}
	for _, data := range [][]byte{noise, make([]byte, 50_000), bytes.Repeat([]byte{0xB6}, 50_001), bytes.Repeat([]byte{0xFF}, 50_000)} {
		w := NewWriter(io.Discard, Options{})
		write(t, w, data)
		w.mu.Lock()
		if len(w.held) >= window {
			t.Errorf("%d bytes are held after % x", len(w.held), data[:4])
		}
		w.mu.Unlock()
	}
}

func TestConcurrentWrites(t *testing.T) {
	const line = "编译完成\n"
	var out screen
	w := NewWriter(&out, Options{})
	var group sync.WaitGroup
	for range 4 {
		group.Go(func() {
			for range 100 {
				write(t, w, []byte(line))
			}
		})
	}
	group.Wait()
	if err := w.Close(); err != nil {
		t.Fatal(err)
	}
	out.want(t, strings.Repeat(line, 400))
	if _, err := w.Write([]byte(line)); !errors.Is(err, fs.ErrClosed) {
		t.Errorf("Write after Close: %v", err)
	}
}

func TestTheDestinationsErrorIsKept(t *testing.T) {
	r, dst := io.Pipe()
	broken := errors.New("broken")
	r.CloseWithError(broken)
	w := NewWriter(dst, Options{})
	if _, err := w.Write([]byte("compiling the main package\n")); !errors.Is(err, broken) {
		t.Errorf("Write: %v", err)
	}
	if err := w.Close(); !errors.Is(err, broken) {
		t.Errorf("Close: %v", err)
	}
}
