package cli

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/usher-rooms/usher/internal/testing/must"
)

func TestLogCannotSteerATerminal(t *testing.T) {
	display := must.Get(os.OpenFile("/dev/ptmx", os.O_RDWR|unix.O_NOCTTY, 0))
	defer display.Close()
	if err := unix.IoctlSetPointerInt(int(display.Fd()), unix.TIOCSPTLCK, 0); err != nil {
		t.Fatal(err)
	}
	number := must.Get(unix.IoctlGetUint32(int(display.Fd()), unix.TIOCGPTN))
	terminal := must.Get(os.OpenFile(fmt.Sprint("/dev/pts/", number), os.O_WRONLY|unix.O_NOCTTY, 0))

	logShell(t, func(*http.Request) {})
	code := execute(t.Context(), []string{"logs", "arena/p1"}, terminal, terminal)
	terminal.Close()
	// The read ends with an error once the other side is closed, and a terminal turns LF into CRLF.
	shown, _ := io.ReadAll(display)
	if code != 0 || strings.ReplaceAll(string(shown), "\r\n", "\n") != shownLog {
		t.Fatalf("exit %d: %q", code, shown)
	}
}
