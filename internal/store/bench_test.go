package store

import (
	"context"
	"testing"
)

// BenchmarkBatching is a job's way through a queue with 64 callers for each core, and a call that does nothing.
func BenchmarkBatching(b *testing.B) {
	batcher := NewBatcher(new(Store), BatchLimits{CallWeight: 500, WaitWeight: 100_000}, func(context.Context, Fleet, []*int) error { return nil })
	b.ReportAllocs()
	b.SetParallelism(64)
	b.RunParallel(func(pb *testing.PB) {
		for job := new(int); pb.Next(); {
			if err := batcher.Do(context.Background(), Fleet{"dev", "arena"}, job, 1); err != nil {
				b.Error(err)
			}
		}
	})
	stats := batcher.Stats()
	b.ReportMetric(float64(stats.Jobs)/float64(stats.Calls), "jobs/call")
}
