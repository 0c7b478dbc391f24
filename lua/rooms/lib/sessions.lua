-- The sessions that are over, which never come back.
--
-- A room with no session is known by its instance instead. It is remembered only when usher has closed
-- it, and only until its server has heard that, since its next match will look just the same.
local args = require("lib.args")
local fleet = require("lib.fleet")
local kept = require("lib.fleet_kept")
local text = require("lib.text")

local sessions = {}

local MEMORY_MS = 600000

-- Stands before the reason while the server has not reported the end, and so may yet send a result.
local UNCONFIRMED = "?"

local function id(name, session, instance)
  return "session " .. name .. " " .. (session ~= "" and session or text.FIELD .. (instance or ""))
end

local function remember(key, value, at)
  kept.put(key, value, (at or args.now) + MEMORY_MS - args.now)
end

-- Ends a session, as of now or of an earlier time.
function sessions.finish(name, session, reason, at)
  if session ~= "" then
    remember(id(name, session), reason, at)
  end
end

-- Ends the session of an external room whose server has not reported its end.
function sessions.cut_short(room, reason, at)
  if room.session ~= "" or room.marks and room.marks.closing then
    remember(id(room.name, room.session, room.instance), UNCONFIRMED .. reason, at)
  end
end

-- Returns why a session is over, if it is; and whether its server has yet to report the end.
function sessions.ending(name, session, instance)
  local stored = (session ~= "" or instance) and kept.get(id(name, session, instance))
  if stored and string.sub(stored, 1, 1) == UNCONFIRMED then
    return string.sub(stored, 2), true
  end
  return stored, false
end

-- Notes that a server still reports a session that is over. With no session, it is told for as long as
-- a closing room would be.
function sessions.prolong(name, session, instance)
  local key = id(name, session, instance)
  kept.put(key, kept.get(key), session ~= "" and MEMORY_MS or fleet.settings.remove_after_ms)
end

-- Takes a server's report of the end, and returns false if it has sent this result before.
function sessions.confirm(name, session, instance, reason, result)
  if session ~= "" then
    sessions.finish(name, session, reason)
    return true
  end
  local key = id(name, session, instance)
  if kept.get(key) then
    kept.forget(key)
  end
  if result == "" then
    return false
  end
  local digest, before = redis.sha1hex(result), kept.get("result of " .. key)
  remember("result of " .. key, digest)
  return digest ~= before
end

return sessions
