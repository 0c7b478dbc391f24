package store

import (
	"strconv"
	"strings"
	"time"
)

const (
	// mostLag is how many seconds a replica can be silent and still count. It speaks once a second.
	mostLag = 3
	// mostBehind is how long a replica that speaks can lack a write and still count. With under 2 s, the
	// whole seconds of INFO's lag could not tell it from one that has fallen silent.
	mostBehind = 2 * time.Second
)

// follower is one replica, as its master sees it.
type follower struct {
	// offset is how much of the master's stream it has confirmed.
	offset int64
	// owed is where that stream stood at owedSince. It moves on once the replica has come so far.
	owed      int64
	owedSince time.Time
	// A slow one still speaks to its master, and so has not been promoted. A silent one may have been.
	slow, silent bool
	// counted says that it is one of those that a write waits for.
	counted bool
}

func (f *follower) inStep() bool { return !f.slow && !f.silent }

// follow returns the replicas that are online in a master's INFO, each with its past in before.
func follow(before map[string]*follower, info info, now time.Time) map[string]*follower {
	followers := map[string]*follower{}
	for i := 0; info["slave"+strconv.Itoa(i)] != ""; i++ {
		line := fieldsOf(info["slave"+strconv.Itoa(i)])
		if line["state"] != "online" {
			continue
		}
		// Behind NAT, several have one address.
		name := line["ip"] + " " + line["port"]
		for followers[name] != nil {
			name += "+"
		}
		f := before[name]
		if f == nil {
			f = &follower{owedSince: now}
		}
		f.offset, f.silent = line.number("offset"), line.number("lag") > mostLag
		overdue := now.Sub(f.owedSince) >= mostBehind
		if f.offset >= f.owed {
			// One that was slow must also keep up with what is written from now on.
			f.slow = f.slow && overdue
			f.owed, f.owedSince = info.number("master_repl_offset"), now
		} else if overdue && line.number("lag") <= 1 {
			f.slow = true
		}
		followers[name] = f
	}
	return followers
}

// fieldsOf reads a value of INFO that is a list of name=value.
func fieldsOf(list string) info {
	fields := info{}
	for field := range strings.SplitSeq(list, ",") {
		name, value, _ := strings.Cut(field, "=")
		fields[name] = value
	}
	return fields
}
