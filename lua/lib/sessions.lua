-- The sessions that are over, which never come back.
local args = require("lib.args")
local kept = require("lib.fleet_kept")

local sessions = {}

local MEMORY_MS = 600000

local function id(name, session)
  return "session " .. name .. " " .. session
end

-- Ends a session, as of now or of an earlier time. A room without one has nothing to know it by.
function sessions.finish(name, session, reason, at)
  if session ~= "" then
    kept.put(id(name, session), reason, (at or args.now) + MEMORY_MS - args.now)
  end
end

-- Returns why a session is over, if it is.
function sessions.ending(name, session)
  return session ~= "" and kept.get(id(name, session))
end

return sessions
