-- The details and profile of a hosted room: what its server reported, over what the room was made with.
--
-- state.hosted has attributes, their hashes (as terms) and private as they were made, and the address once it is ready.
local free_index = require("seats.lib.free_index")
local record = require("rooms.lib.record")
local text = require("lib.text")

local FIELD = text.FIELD

-- NONE has no studio state, an address with only the port 0, and no attributes.
local details = { NONE = FIELD .. FIELD .. "0" .. FIELD .. FIELD .. FIELD }

local DETAILS = "^([^\31]*)\31([^\31]*)\31(%d*)\31([^\31]*)\31([^\31]*)\31(.*)$"
local PAIR = "([^\31]*)\31([^\31]*)\31"

-- Gives a room another instance, session and region, and keeps the rest of its profile.
function details.set_place(room, instance, session, region)
  room.session = ""
  record.set_profile(room, record.profile(instance, session, region, room.capacity, "open", room.private, room.hashes))
end

-- Fills in the parts of the address that the room's details leave out.
function details.fill_address(room)
  local hosted = room.state.hosted
  local studio_state, host, port, transport, link, attributes = string.match(room.details, DETAILS)
  room.details = table.concat({
    studio_state,
    host ~= "" and host or hosted.host or "",
    port ~= "0" and port or hosted.port or "0",
    transport ~= "" and transport or hosted.transport or "",
    link,
    attributes,
  }, FIELD)
end

-- Returns each attribute's key and value, as the room's details have them.
function details.attributes(room)
  return select(6, string.match(room.details, DETAILS))
end

-- Leaves a room only the attributes of its details.
function details.clear(room)
  room.details = details.NONE .. details.attributes(room)
end

-- Takes the profile and details of a report. The region is the machine's, and a private room stays so.
function details.merge(room, profile, reported)
  local hosted = room.state.hosted
  local _, _, _, capacity, phase, private, hashes = record.split_profile(profile)
  local named, made_hashes, position = {}, free_index.hashes(hosted.terms), 0
  for key in string.gmatch(select(6, string.match(reported, DETAILS)), PAIR) do
    named[key] = true
  end
  for key, value in string.gmatch(hosted.attributes, PAIR) do
    position = position + 1
    if not named[key] then
      reported, hashes = reported .. key .. FIELD .. value .. FIELD, hashes .. made_hashes[position]
    end
  end
  private = hosted.private ~= "" and hosted.private or private
  record.set_profile(room, record.profile(room.instance, room.session, room.region, capacity, phase, private, hashes))
  room.details = reported
  details.fill_address(room)
end

return details
