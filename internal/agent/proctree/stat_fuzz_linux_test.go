package proctree

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"
)

// A process chooses its own name, so no name may change what is read of the rest.
func FuzzStatIsReadWhateverTheName(f *testing.F) {
	own, _ := os.ReadFile("/proc/self/stat")
	for _, name := range []string{"game", "", ") Z 1 1 1", "a\n(b) ", ")(", "\xff", string(own)} {
		f.Add(name, uint16(1), uint32(250), uint64(1<<40), name == "")
	}
	f.Fuzz(func(t *testing.T, name string, parent uint16, ticks uint32, start uint64, ended bool) {
		if p, err := parseStat(7, []byte(name)); err == nil && !strings.Contains(name, "("+p.Name+")") {
			t.Fatalf("%q as a whole line gives %+v", name, p)
		}
		want := Process{
			ID: ID{7, start}, Name: name, Parent: int(parent), Session: int(parent) + 2, Ended: ended,
			CPU: (time.Duration(ticks) + 3) * tick, ReapedCPU: 9 * tick, Resident: int64(ticks) * int64(os.Getpagesize()),
		}
		line := fmt.Sprintf("7 (%s) %s %d 11 %d 0 -1 4194560 90 91 92 93 %d 3 4 5 20 0 1 0 %d 8192 %d 18446744073709551615 0 0\n",
			name, map[bool]string{false: "S", true: "Z"}[ended], parent, want.Session, ticks, start, ticks)
		if got, err := parseStat(7, []byte(line)); err != nil || got != want {
			t.Fatalf("%q gives %+v, %v", line, got, err)
		}
		if got, err := parseStat(7, []byte(line[:strings.LastIndex(line, " 8192 ")-len(fmt.Sprint(start))])); err == nil {
			t.Fatalf("%q, cut short, gives %+v", line, got)
		}
	})
}
