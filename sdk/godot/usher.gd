# Keeps usher told of the one room of a process that usher hosts. It is an autoload for Godot 3.
extends Node

# The room has come: a dictionary with name, capacity, attributes, and perhaps config and teams.
signal opened(room)
# Disconnect the player, and call leave() for each of their connections.
signal kicked(player)
# Save the room now. It is gone when the handlers return.
signal suspended
# The room is closed. A handler may still call end() with a result.
signal closed(reason)

const RETRY_MS = 500
const HOLD_MS = 25000

var room = null

var _fleet = "%s/v1/envs/%s/fleets/%s" % [_env("URL").rstrip("/"), _env("ENV"), _env("FLEET")]
# By player, the number of their connections.
var _players = {}
# The room's last report, once it is over.
var _last = null
var _changed = false
var _calls = 0


func _ready():
	pause_mode = PAUSE_MODE_PROCESS
	if _env("ROOMS_FILE") == "":
		push_error("usher has not started this server, so it admits nobody")
		return
	_keep_beating()
	_follow_commands()


# Redeems a ticket, and lists its player. It gives {player, team, data}, or null for one who must be turned away.
func join(ticket):
	yield(get_tree(), "idle_frame")
	_read_room()
	_calls += 1
	var key = "Idempotency-Key: %s-%d" % [_env("INSTANCE"), _calls]
	for _attempt in range(4):
		if room == null or _last != null:
			break
		var reply = yield(_call("/rooms/%s/admit" % room.name, {"ticket": ticket}, [key]), "completed")
		if reply.status == 200 and reply.has("player"):
			_players[reply.player] = _players.get(reply.player, 0) + 1
			_changed = true
			return reply
		if reply.status >= 400 and reply.status < 500 and reply.status != 429:
			break
		yield(_pause(RETRY_MS), "timeout")
	return null


# Says that one of a player's connections has closed. They are listed until all have.
func leave(player):
	_players[player] = _players.get(player, 0) - 1
	if _players[player] <= 0:
		_players.erase(player)
	_changed = true


# Ends the match. usher then stops the process, so there is no need to quit.
func end(result = null):
	_finish({"phase": "ended", "result": result})


func _finish(report):
	if _last == null and room != null:
		_last = report
		_changed = true


func _env(name):
	return OS.get_environment("USHER_" + name)


func _pause(ms):
	return get_tree().create_timer(ms / 1000.0)


# A warm process has no room at first.
func _read_room():
	var file = File.new()
	if room != null or file.open(_env("ROOMS_FILE"), File.READ) != OK:
		return
	var rooms = parse_json(file.get_as_text()).rooms
	if not rooms.empty():
		room = rooms[0]
		_changed = true
		emit_signal("opened", room)


func _reports():
	if room == null:
		return []
	var report = _last
	if report == null:
		report = {"players": _players.keys(), "teams": room.get("teams")}
	report.name = room.name
	report.session = room.session
	report.capacity = room.capacity
	return [report]


# One beat is under way at a time, so that none overtakes another.
func _keep_beating():
	var seq = 0
	var due = 0
	while true:
		yield(_pause(50), "timeout")
		_read_room()
		if not _changed and OS.get_ticks_msec() < due:
			continue
		_changed = false
		seq += 1
		var beat = {"instance": _env("INSTANCE"), "seq": seq, "rooms": _reports()}
		var reply = yield(_call("/heartbeat", beat), "completed")
		due = OS.get_ticks_msec() + reply.get("next_beat_ms", RETRY_MS) * 0.9
		for command in reply.get("commands", []):
			_obey(command)


func _obey(command):
	if _last != null:
		return
	match command["do"]:
		"kick":
			emit_signal("kicked", command.player)
		"close":
			emit_signal("closed", command.reason)
			end()
		"suspend":
			emit_signal("suspended")
			_finish({"phase": "suspended"})


# The reply to a beat has every command, so this only brings the next beat forward.
func _follow_commands():
	var path = "/instances/%s/commands?wait_ms=%d" % [_env("INSTANCE"), HOLD_MS]
	var after = ""
	while true:
		var reply = yield(_call(path + after, null, [], HOLD_MS), "completed")
		if reply.has("cursor"):
			after = "&after=" + reply.cursor.percent_encode()
		if reply.get("commands", []).empty():
			yield(_pause(1000), "timeout")
		else:
			_changed = true


# Gives the answer's JSON with its status, which is 0 if none came.
func _call(path, body, headers = [], hold_ms = 0):
	var request = HTTPRequest.new()
	request.timeout = 5 + hold_ms / 1000
	add_child(request)
	var method = HTTPClient.METHOD_GET if body == null else HTTPClient.METHOD_POST
	var text = "" if body == null else to_json(body)
	var reply = {"status": 0}
	if request.request(_fleet + path, headers + ["Authorization: Bearer " + _env("KEY")], true, method, text) == OK:
		var answer = yield(request, "request_completed")
		var json = JSON.parse(answer[3].get_string_from_utf8() if answer[1] > 0 else "null").result
		reply = json if json is Dictionary else {}
		reply.status = answer[1]
	else:
		yield(get_tree(), "idle_frame")
	request.queue_free()
	return reply
