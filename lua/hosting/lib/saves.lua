-- The last good copy of each room's persisted paths. "s ROOM" has the id of its archive, or NOTHING
-- when its server wrote none of them.
--
-- state.hosted.played is the last process in which the room was active with such paths.
local hosting = require("hosting.lib.hosting")

local saves = { NOTHING = "-" }

-- Returns the id of a room's archive, or "".
function saves.file(ctx, name)
  local file = hosting.text(ctx, "s " .. name)
  return file ~= saves.NOTHING and file or ""
end

function saves.set(ctx, name, file)
  if file or hosting.text(ctx, "s " .. name) then
    hosting.put_text(ctx, "s " .. name, file)
  end
end

-- Returns why a room would start without its files under a deployment, or nothing.
function saves.refusal(ctx, room, deployment)
  local state = room.state.hosted
  if state.played and not hosting.text(ctx, "s " .. room.name) then
    local cause = "room " .. room.name .. " would start on an empty world: process " .. state.played
    return { "room_closed", cause .. " has not saved its files; bring its machine back, or delete the room" }
  elseif state.played and not deployment.policy.persists and saves.file(ctx, room.name) ~= "" then
    local cause = "version " .. deployment.version .. " has no persist, so room " .. room.name
    return { "room_closed", cause .. " would start without its files" }
  end
  return nil
end

return saves
