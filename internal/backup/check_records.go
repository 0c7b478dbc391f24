package backup

import (
	"cmp"
	"encoding/json"
	"strings"

	"github.com/usher-rooms/usher/internal/limits"
	"github.com/usher-rooms/usher/internal/webhook/endpoint"
	"github.com/usher-rooms/usher/registry/api"
)

// The shapes are those of the parts of lua/lib/ with these names.
var (
	policyShape = object{
		"rooms": aVersion, "start_ms": aCount, "idle_ms": aCount, "grace_ms": aCount, "on_crash": text(isWord), "transport": text(isWord),
	}
	processShape = object{
		"id": text(isProcessID), "version": aVersion, "machine": text(orEmpty(isWord)), "region": aScope, "runtime?": text(isWord),
		"status": text(among("starting", "running", "stopping", "stopped")), "policy": policyShape.check,
		"created": aTime, "started?": aTime, "stopping?": aTime, "stopped?": aTime, "heard?": aTime, "wanted?": aTime, "sampled?": aTime,
		"host?": text(isPlain), "port?": aVersion, "extra?": text(orEmpty(isJSON)), "key?": aText,
		"connections?": aCount, "cpu?": anAmount, "memory?": anAmount, "sample_gap?": aCount, "departures?": aCount,
		"rooms": aCount, "first?": text(limits.CheckRoomName), "leaving?": mapOf(limits.CheckRoomName, aTime),
		"stale?": aBool, "used?": aBool, "warm?": aBool, "trial?": aBool, "beats?": aBool, "drained?": aBool, "asked?": aBool,
		"orphan?": aBool, "revivable?": aBool,
		"reason?": text(isWord), "error?": aText, "exit_code?": numberIn(-1e13, 1e13, true), "log_tail?": aText,
	}
	deploymentShape = object{
		"version": numberIn(1, 999_999_999, true), "created": aTime, "activated?": aTime, "failed?": aBool,
		"policy": policyShape.check, "capacity": aVersion, "max_processes": aCount, "warm?": mapOf(limits.CheckName, aCount),
		"takes":    object{"cpu": aCount, "memory": aCount, "ports": aCount, "env?": aScope, "fleet?": aScope, "runtime?": text(isWord)}.check,
		"failure?": object{"at": aTime, "count": aCount, "process?": aText, "error": aText}.check,
		"backoff?": mapOf(orEmpty(limits.CheckName), object{"count": aCount, "next": aTime, "brief?": aBool}.check),
	}
	lobbyShape = object{
		"room": text(limits.CheckRoomName), "code": aText, "visibility": text(among("public", "private", "local")),
		"region": aText, "player": aText, "created": aTime, "asleep?": aBool, "config?": text(orEmpty(isJSON)),
		"caps?": object{"source": aText, "of_source": aCount, "public": aCount}.check,
	}
	keyShape = object{
		"id": text(isWord), "name": text(limits.CheckID), "role": text(among("viewer", "server", "matchmaker", "agent", "admin")),
		"env": aScope, "fleet": aScope, "created": text(isTime),
	}
	amountsShape = object{"cpu": aVersion, "memory": aVersion, "ports": aVersion}
	machineShape = object{
		"id": text(isWord), "env?": aScope, "fleet?": aScope, "region": aName, "runtime": text(isWord), "host": text(isPlain),
		"ping_port": aVersion, "ping_url": aText, "processes": aCount, "fleets": text(listOf(limits.Fleets, isFleet)),
		"used": amountsShape.check, "free": amountsShape.check, "heard": aTime, "drained?": aBool, "silent?": aBool,
		"claims?": mapOf(isWord, object{"at": aTime, "fleet": text(isFleet), "cpu": aCount, "memory": aCount, "ports": aCount}.check),
	}
	buildShape = object{
		"env": aName, "id": text(isWord), "tag": aText, "size": aCount, "secret": aText, "folder": aName,
		"archive?": text(isDigest), "image?": aText, "image_size?": aCount, "created_by": aText, "run?": aText,
		"status":  text(among("created", "running", "succeeded", "failed")),
		"created": aTime, "started?": aTime, "finished?": aTime, "lease?": aTime,
	}

	isFleet    = joined("/", limits.CheckName, limits.CheckName)
	isDigest   = matching("a SHA-256", `[0-9a-f]{64}`)
	isStreamID = matching("the id of an entry", `[1-9]\d{0,12}-(0|[1-9]\d{0,8})`)
	isAmount   = matching("a number", `\d{1,14}(\.\d{1,20})?(e[-+]?\d{1,2})?`)
	isSample   = joined(" ", isTime, isAmount, isAmount, isWhole)
	isOrder    = joined(" ", among("1", "2", "3", "4", "5"), orEmpty(limits.CheckRoomName), orEmpty(isWord))
)

func readProcess(stored string) (table, error) {
	p, err := processShape.read(stored)
	if p.text("status") == "stopped" {
		return p, cmp.Or(err, ensure(p.has("stopped") && p.has("reason"), "it has stopped, with no time or reason"))
	}
	return p, cmp.Or(err, ensure(p.has("heard") && p.text("machine") != "", "it has no machine, or was never heard"),
		ensure(p.text("status") != "stopping" || p.has("reason"), "it is stopping, with no reason"))
}

func isProcess(stored string) error {
	_, err := readProcess(stored)
	return err
}

func isDeployment(stored string) error {
	d, err := deploymentShape.read(stored)
	return cmp.Or(err, ensure(!d.has("failure") || d.has("backoff"), "it has a failure, and no backoff"))
}

func isSpec(stored string) error {
	var d api.Deployment
	return ensure(strings.HasPrefix(stored, "{") && json.Unmarshal([]byte(stored), &d) == nil, "is not a deployment")
}

func isLobby(stored string) error {
	lobby, err := lobbyShape.read(stored)
	if lobby.text("visibility") == "local" {
		return cmp.Or(err, ensure(lobby.has("config"), "it is local, and has no config"))
	}
	return cmp.Or(err, ensure(lobby.has("caps"), "it has no caps"))
}

func isBuild(stored string) error {
	build, err := buildShape.read(stored)
	return cmp.Or(err, ensure(build.text("status") != "running" || build.has("lease"), "it is running, with no lease"))
}

// isWebhook checks what lua/lib/webhook.lua writes. It quotes none of it, for there is a secret.
func isWebhook(stored string) error {
	values := strings.SplitN(stored, field, 12)
	cursor := func(id string) error { return ensure(id == "0-0" || isStreamID(id) == nil, "is not an id") }
	valid := inTurn(values, isPlain, isPlain, isPlain, cursor, isPlain, orEmpty(isTime), isCount, orEmpty(isTime), orEmpty(isTime), anyText, among("")) == nil &&
		(values[6] == "0" || values[7] != "") && endpoint.Check(api.Webhook{URL: values[0], Secret: values[1]}) == nil
	return ensure(valid, "is not a webhook")
}

// checkLogged checks an entry of a stream: its id, then names and values.
func checkLogged(values []string) error {
	if len(values) < 3 || len(values)%2 == 0 {
		return ensure(false, "is not an id with names and values")
	}
	for i := 1; i < len(values); i += 2 {
		if values[i] == "result" && isJSON(values[i+1]) != nil {
			return within("result", isJSON(values[i+1]))
		}
	}
	return isStreamID(values[0])
}
