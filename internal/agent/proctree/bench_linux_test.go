package proctree

import (
	"os"
	"testing"

	"github.com/prometheus/procfs"
)

// BenchmarkStat compares [Find] with procfs.
func BenchmarkStat(b *testing.B) {
	b.Run("proctree", func(b *testing.B) {
		for b.Loop() {
			if _, err := Find(os.Getpid()); err != nil {
				b.Fatal(err)
			}
		}
	})
	b.Run("procfs", func(b *testing.B) {
		self, err := procfs.Self()
		for err == nil && b.Loop() {
			_, err = self.Stat()
		}
		if err != nil {
			b.Fatal(err)
		}
	})
}
