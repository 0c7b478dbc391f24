-- The sessions that are over, which never come back.
--
-- A room with no session is known by its instance instead. It is remembered only when usher has closed
-- it, and only until its server has heard that, since its next match will look just the same.
local expiring = require("lib.expiring")
local text = require("lib.text")

local sessions = {}

local MEMORY_MS = 600000

-- Stands before the reason while the server has not reported the end, and so may yet send a result.
local UNCONFIRMED = "?"

local function id(name, session, instance)
  return "session " .. name .. " " .. (session ~= "" and session or text.FIELD .. (instance or ""))
end

local function remember(ctx, key, value, at)
  expiring.put(ctx, key, value, (at or ctx.now) + MEMORY_MS - ctx.now)
end

-- Ends a session, as of now or of an earlier time.
function sessions.finish(ctx, name, session, reason, at)
  if session ~= "" then
    remember(ctx, id(name, session), reason, at)
  end
end

-- Ends the session of an external room whose server has not reported its end.
function sessions.cut_short(ctx, room, reason, at)
  if room.session ~= "" or room.state and room.state.closing then
    remember(ctx, id(room.name, room.session, room.instance), UNCONFIRMED .. reason, at)
  end
end

-- Returns why a session is over, if it is; and whether its server has yet to report the end.
function sessions.ending(ctx, name, session, instance)
  local stored = (session ~= "" or instance) and expiring.get(ctx, id(name, session, instance))
  if stored and string.sub(stored, 1, 1) == UNCONFIRMED then
    return string.sub(stored, 2), true
  end
  return stored, false
end

-- Notes that a server still reports a session that is over. With no session, it is told for as long as
-- a closing room would be.
function sessions.prolong(ctx, name, session, instance)
  local key = id(name, session, instance)
  expiring.put(ctx, key, expiring.get(ctx, key), session ~= "" and MEMORY_MS or ctx.settings.remove_after_ms)
end

-- Takes a server's report of the end, and returns false if it has sent this result before.
function sessions.confirm(ctx, name, session, instance, reason, result)
  if session ~= "" then
    sessions.finish(ctx, name, session, reason)
    return true
  end
  local key = id(name, session, instance)
  if expiring.get(ctx, key) then
    expiring.forget(ctx, key)
  end
  if result == "" then
    return false
  end
  local digest, before = redis.sha1hex(result), expiring.get(ctx, "result of " .. key)
  remember(ctx, "result of " .. key, digest)
  return digest ~= before
end

return sessions
