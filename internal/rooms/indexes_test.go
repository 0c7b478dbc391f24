package rooms

import (
	"crypto/sha1"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/usher-rooms/usher/internal/rooms/record"
	"github.com/usher-rooms/usher/registry/api"
)

// stored is a record, read here without the code under test.
type stored struct {
	group   string
	head    map[string]string
	players []string // everyone whom the room knows
	shelf   string
	// removals is how many the room has in their own key.
	removals int
	// largestParty is the free seats under which a search finds the room.
	largestParty string
	withData     []string
	announced    string
}

var headFields = strings.Fields(`instance session region capacity phase private hashes
	created count connected placement players held free stale mismatch empty_at due`)

func parseStored(text string) stored {
	parts := strings.Split(text[record.GroupIDSize:], "\x1d")
	room := stored{group: text[:record.GroupIDSize], head: map[string]string{}}
	for i, value := range strings.Split(parts[0], "\x1f")[:len(headFields)] {
		room.head[headFields[i]] = value
	}
	room.head["hashes"], _, _ = strings.Cut(room.head["hashes"], "\x1e")
	room.players = strings.FieldsFunc(parts[2], func(r rune) bool { return r == '\x1e' })
	for _, hold := range strings.Split(parts[3], "\x1e")[1:] {
		room.players = append(room.players, strings.Split(hold, "\x1f")[0])
	}
	var state struct {
		Removed   map[string]string
		Removals  int
		Hosted    struct{ Shelf string }
		Teams     []api.TeamSeats
		Data      map[string]bool
		Announced struct{ Member string }
	}
	json.Unmarshal([]byte(parts[1]), &state)
	room.players = slices.AppendSeq(room.players, maps.Keys(state.Removed))
	room.shelf, room.removals = state.Hosted.Shelf, state.Removals
	room.largestParty, room.withData, room.announced = room.head["free"], slices.Collect(maps.Keys(state.Data)), state.Announced.Member
	most := 0
	for _, team := range state.Teams {
		if !team.Spectators {
			most = max(most, team.Free)
		}
		room.largestParty = strconv.Itoa(most)
	}
	return room
}

func (r stored) freeEntries(name string) (own, ofBucket []string) {
	if r.head["placement"] != "open" || r.head["stale"] != "" || r.head["private"] != "" {
		return nil, nil
	}
	bucket := fmt.Sprintf("%x", sha1.Sum([]byte(r.shelf+r.head["hashes"]+" "+r.largestParty+" "+r.head["region"])))[:16]
	tail := fmt.Sprintf("%05s%s %s", r.largestParty, r.head["region"], bucket)
	ofBucket = []string{r.shelf + "*" + tail}
	for hash := range slices.Chunk([]byte(r.head["hashes"]), 11) {
		ofBucket = append(ofBucket, r.shelf+string(hash)+tail)
	}
	return []string{bucket + name}, ofBucket
}

// checkIndexes builds every index from the rooms' records, and compares it with the one stored.
func (w *world) checkIndexes() {
	w.t.Helper()
	client := w.store.Client()
	want := map[string][]string{}
	add := func(index string, entries ...string) { want[index] = append(want[index], entries...) }
	instances, totals := map[string]int{}, map[string]int{}
	removed := map[string][]string{}
	for _, member := range client.ZRange(ctx, key("removals"), 0, -1).Val() {
		name, player, _ := strings.Cut(member, "\x1f")
		removed[name] = append(removed[name], player)
	}
	for name, text := range client.HGetAll(ctx, key("rooms")).Val() {
		room := parseStored(text)
		field := "." + name
		if room.group[0] != '.' {
			field = room.group
			add("groups", field+" "+name)
		}
		add("beats", field)
		add(map[string]string{"": "fresh", "1": "stale"}[room.head["stale"]], field)
		own, ofBucket := room.freeEntries(name)
		add("free_rooms", own...)
		for _, player := range room.withData {
			add("seat_data", name+"\x1f"+player)
		}
		if room.announced != "" {
			add("commands", room.announced)
		}
		add("free_buckets", ofBucket...)
		add("instances' rooms", room.head["instance"]+"\x1f"+name)
		w.equal("the removals of "+name, len(removed[name]), room.removals)
		room.players = append(room.players, removed[name]...)
		delete(removed, name)
		if room.head["due"] != "" {
			add("due", name)
			w.equal("the deadline of "+name, strconv.Itoa(int(client.ZScore(ctx, key("due"), name).Val())), room.head["due"])
		}
		for _, player := range room.players {
			add("players", player+"\x1f"+name)
		}
		instances[room.head["instance"]]++
		totals["rooms"]++
		for _, total := range []string{"players", "held"} {
			n, _ := strconv.Atoi(room.head[total])
			totals[total] += n
		}
	}
	for name, players := range removed {
		dormant, err := client.HGet(ctx, key("hosting"), "r "+name).Result()
		w.must(err)
		w.equal("the removals of "+name, len(players), parseStored(dormant).removals)
	}
	for instance, count := range instances {
		add("instances", fmt.Sprint(instance, "\x1f", count))
	}

	pairs := func(name string) (all []string) {
		for field, value := range client.HGetAll(ctx, key(name)).Val() {
			all = append(all, field+"\x1f"+value)
		}
		return all
	}
	members := func(name string) []string { return client.ZRange(ctx, key(name), 0, -1).Val() }
	got := map[string][]string{
		"beats": client.HKeys(ctx, key("beats")).Val(), "fresh": members("fresh"), "stale": members("stale"),
		"due": members("due"), "free": members("free"), "free_rooms": members("free_rooms"), "free_buckets": members("free_buckets"),
		"players":   append(pairs("players"), members("more_players")...),
		"seat_data": client.HKeys(ctx, key("seat_data")).Val(), "commands": members("commands"),
	}
	got["groups"], got["instances"], got["instances' rooms"] = nil, nil, members("more_rooms")
	for instance, stored := range client.HGetAll(ctx, key("instances")).Val() {
		count, names, _ := strings.Cut(stored, " ")
		got["instances"] = append(got["instances"], instance+"\x1f"+count)
		for name := range strings.FieldsSeq(names) {
			got["instances' rooms"] = append(got["instances' rooms"], instance+"\x1f"+name)
		}
	}
	for field, group := range client.HGetAll(ctx, key("beats")).Val() {
		for _, entry := range strings.Split(group, "\x1e")[1:] {
			got["groups"] = append(got["groups"], field+" "+strings.Split(entry, "\x1f")[0])
		}
	}
	set := func(list []string) []string { return slices.Compact(slices.Sorted(slices.Values(list))) }
	for _, index := range slices.Sorted(maps.Keys(got)) {
		w.equal("the index "+index, set(got[index]), set(want[index]))
	}
	for _, total := range []string{"rooms", "players", "held"} {
		n, _ := client.HGet(ctx, key("meta"), total).Int()
		w.equal("the fleet's total of "+total, n, totals[total])
	}
	w.equal("kept values and their deadlines", set(client.HKeys(ctx, key("kept")).Val()), set(members("kept_until")))
	w.checkHosting()
}

// sizes returns the number of entries in each key that is not a capped stream or part of one.
func (w *world) sizes() map[string]int64 {
	client, sizes := w.store.Client(), map[string]int64{}
	for _, name := range w.keys("*") {
		switch client.Type(ctx, name).Val() {
		case "hash":
			sizes[name] = client.HLen(ctx, name).Val()
		case "zset":
			sizes[name] = client.ZCard(ctx, name).Val()
		case "string":
			sizes[name] = 1
		}
	}
	return sizes
}
