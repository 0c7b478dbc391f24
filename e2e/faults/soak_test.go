//go:build linux

package faults

import (
	"fmt"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/usher-rooms/usher/internal/testing/must"
	"github.com/usher-rooms/usher/internal/testing/redisproc"
	"github.com/usher-rooms/usher/internal/testing/testenv"
)

const (
	// settled is when the ended sessions and keyed outcomes, which are kept for 10 minutes, leave as fast as they come.
	settled = 10*time.Minute + 30*time.Second
	mb      = 1 << 20
)

// series is one measure over time. It is flat if it grows by no more than a share of itself, and some slack.
type series struct {
	name         string
	share, slack float64
	read         func() float64
	values       []float64
}

func TestSoakEndsFlat(t *testing.T) {
	if os.Getenv("USHER_SOAK") == "" {
		t.Skip("make soak runs this")
	}
	length, err := time.ParseDuration(os.Getenv("USHER_SOAK"))
	must.Do(t, err)
	redis := testenv.Standalone(t)
	s := newStudio(t, redis.URL())
	c := s.startChurn()

	samples := 3 * min(20, max(1, int(length.Seconds())/15))
	// The last third is compared with the third before it, and in a full run only with what came after settling.
	full, since := length*2/3 > settled+time.Minute, length/3
	if full {
		since = max(since, settled)
	} else {
		fmt.Println("This run is too short for the kept outcomes and the capped streams to fill, so they count as filling.")
	}
	judged, filling := s.measures(redis, full)
	all := append(slices.Clone(judged), filling...)
	fmt.Printf("%8s", "time")
	for _, m := range all {
		fmt.Printf("  %s", m.name)
	}
	for began, i := time.Now(), 1; i <= samples; i++ {
		time.Sleep(time.Until(began.Add(length * time.Duration(i) / time.Duration(samples))))
		fmt.Printf("\n%8s", time.Since(began).Round(time.Second))
		for _, m := range all {
			m.values = append(m.values, m.read())
			fmt.Printf("  %*.1f", len(m.name), m.values[i-1])
		}
	}
	c.stop()

	fmt.Printf("\n\n%d rooms, %d hosted rooms and %d streams; %d did not go as planned\n", c.rooms.Load(), c.hosted.Load(), c.streams.Load(), c.upset.Load())
	if c.upset.Load()*100 > c.rooms.Load() || c.rooms.Load() < int64(length.Seconds()*roomsPerSecond*0.9) || c.hosted.Load() < int64(length/(10*time.Second)) || c.streams.Load() < int64(length/time.Second) {
		t.Error("there was too little churn to judge by")
	}
	for _, m := range all {
		before, last := median(m.values[int(since)*samples/int(length):samples*2/3]), median(m.values[samples*2/3:])
		verdict := "flat"
		if slices.Contains(filling, m) {
			verdict = "not judged"
		} else if limit := before*(1+m.share) + m.slack; last > limit {
			verdict = fmt.Sprintf("GROWS past %.1f", limit)
			t.Fail()
		}
		fmt.Printf("%-14s %10.1f before, %10.1f in the last third: %s\n", m.name, before, last, verdict)
	}
}

func median(values []float64) float64 { return slices.Sorted(slices.Values(values))[len(values)/2] }

// measures returns what must be flat, and what is only shown.
func (s *studio) measures(redis *redisproc.Server, full bool) (judged, shown []*series) {
	for i := range s.fronts {
		metric := func(name string, unit float64) func() float64 {
			return func() float64 {
				return s.number(string(s.succeed(i, request{method: "GET", path: "/metrics"}).body), name+" ") / unit
			}
		}
		judged = append(judged,
			// The collector's goal is twice the live heap, and so has none of the sawtooth of the heap itself.
			&series{name: fmt.Sprint("heap-goal-MB-", i+1), share: 0.1, slack: 1, read: metric("go_memstats_next_gc_bytes", mb)},
			&series{name: fmt.Sprint("resident-MB-", i+1), share: 0.05, slack: 2, read: metric("process_resident_memory_bytes", mb)},
			&series{name: fmt.Sprint("goroutines-", i+1), share: 0.1, slack: 5, read: metric("go_goroutines", 1)})
	}

	// These fill by design: hosted rooms and processes stay for a day, and the quiet streams are far from their caps.
	fills := `\{dev/` + hostedFleet + `\}:(hosting.*|events|event_marks|audit)$|\{global\}:audit$`
	aged := `:(kept|kept_until|events|event_marks|audit)$`
	if !full {
		fills += "|" + aged
	}
	sum := func(pattern string, matches bool, size func(key string) int64) (total float64) {
		keys, err := redis.Do("keys", "*").StringSlice()
		must.Do(s.t, err)
		names := regexp.MustCompile(pattern)
		for _, key := range keys {
			if names.MatchString(key) == matches {
				total += float64(size(key))
			}
		}
		return total
	}
	bytes := func(key string) int64 {
		n, _ := redis.Do("memory", "usage", key, "samples", 0).Int64() // a key that has gone has none
		return n
	}
	entries := func(key string) int64 {
		kind, _ := redis.Do("type", key).Text()
		command, counted := map[string]string{"hash": "hlen", "zset": "zcard", "list": "llen", "set": "scard", "stream": "xlen"}[kind]
		if !counted {
			return 1
		}
		n, _ := redis.Do(command, key).Int64()
		return n
	}
	return append(judged,
			&series{name: "redis-MB", share: 0.03, slack: 0.5, read: func() float64 {
				return (s.usedMemory(redis) - sum(fills, true, bytes)) / mb
			}},
			&series{name: "live-entries", share: 0.15, slack: 50, read: func() float64 { return sum(fills+"|"+aged, false, entries) }},
		), []*series{
			{name: "filling-MB", read: func() float64 { return sum(fills, true, bytes) / mb }},
			{name: "kept-entries", read: func() float64 { return sum(":kept$", true, entries) }},
			{name: "churn-events", read: func() float64 { return sum(churnFleet+`\}:events$`, true, entries) }},
			{name: "churn-audit", read: func() float64 { return sum(churnFleet+`\}:audit$`, true, entries) }},
		}
}

func (s *studio) usedMemory(redis *redisproc.Server) float64 {
	info, _ := redis.Do("info", "memory").Text()
	return s.number(info, "used_memory:")
}

// number reads what follows the label at the start of a line.
func (s *studio) number(text, label string) float64 {
	s.t.Helper()
	_, rest, _ := strings.Cut(text, "\n"+label)
	word, _, _ := strings.Cut(rest, "\n")
	n, err := strconv.ParseFloat(strings.TrimSpace(strings.TrimSuffix(word, "kB")), 64)
	if err != nil {
		s.t.Fatalf("there is no %s in %.300s", label, text)
	}
	return n
}
