-- The details and profile of a hosted room: what its server reported, over what the room was made with.
--
-- state.hosted has attributes, their hashes (as terms) and private as they were made, and the address once it is ready.
-- What an update has set outranks the reports: capacity; and with sets_private and sets_attributes, those two. dropped
-- has the keys that an update took away, for as long as the server still reports them.
local free_index = require("seats.lib.free_index")
local record = require("rooms.lib.record")
local teams = require("seats.lib.teams")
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

local function by_key(attributes)
  local values = {}
  for key, value in string.gmatch(attributes, PAIR) do
    values[key] = value
  end
  return values
end

-- Returns the attributes of any room as a table.
function details.by_key(room)
  return by_key(details.attributes(room))
end

-- Leaves a room only the attributes of its details.
function details.clear(room)
  room.details = details.NONE .. details.attributes(room)
end

-- Gives a room some attributes, with those that it was made with. Returns their hashes: one for each attribute in
-- order, and then any for numbers in another spelling (internal/rooms/record/attributes.go).
local function lay_over(room, hashes)
  local hosted, reported = room.state.hosted, details.attributes(room)
  local outranked, dropped = hosted.sets_attributes and by_key(hosted.attributes) or {}, hosted.dropped or {}
  local named, attributes, kept, given = {}, "", "", free_index.hashes(hashes)
  for key, value in string.gmatch(reported, PAIR) do
    local hash = table.remove(given, 1)
    if not (outranked[key] or dropped[key]) then
      named[key], attributes, kept = true, attributes .. key .. FIELD .. value .. FIELD, kept .. hash
    end
  end
  local spellings, made = attributes == reported and table.concat(given) or "", free_index.hashes(hosted.terms)
  for key, value in string.gmatch(hosted.attributes, PAIR) do
    local hash = table.remove(made, 1)
    if not named[key] then
      attributes, kept = attributes .. key .. FIELD .. value .. FIELD, kept .. hash
    end
  end
  room.details = string.sub(room.details, 1, #room.details - #reported) .. attributes
  return kept .. spellings
end

local function set_profile(room, capacity, phase, private, hashes)
  local hosted, list = room.state.hosted, room.state.teams
  capacity = list and teams.capacity(list) or hosted.capacity or capacity
  private = (hosted.private ~= "" or hosted.sets_private) and hosted.private or private
  record.set_profile(room, record.profile(room.instance, room.session, room.region, capacity, phase, private, hashes))
end

-- Takes the profile and details of a report. The region is the machine's, and a private room stays so.
function details.merge(room, profile, reported)
  local hosted = room.state.hosted
  local _, _, _, capacity, phase, private, hashes = record.split_profile(profile)
  room.details = reported
  if hosted.dropped then
    local named, dropped = details.by_key(room), {}
    for key in pairs(hosted.dropped) do
      dropped[key] = named[key] and true
    end
    hosted.dropped = next(dropped) and dropped or nil
  end
  set_profile(room, capacity, phase, private, lay_over(room, hashes))
  details.fill_address(room)
end

-- Takes an update, which may have capacity, private, and attributes with their hashes.
function details.update(room, update)
  local hosted, hashes = room.state.hosted, room.hashes
  hosted.capacity = update.capacity or hosted.capacity
  if update.private then
    hosted.private, hosted.sets_private = update.private, true
  end
  if update.attributes then
    local dropped = hosted.dropped or {}
    for key in pairs(by_key(hosted.attributes)) do
      dropped[key] = true
    end
    hosted.attributes, hosted.terms, hosted.sets_attributes, hosted.dropped =
      update.attributes, update.hashes, true, dropped
    hashes = lay_over(room, hashes)
    hosted.dropped = hosted.sdk and next(dropped) and dropped or nil
  end
  set_profile(room, room.capacity, room.phase, room.private, hashes)
end

return details
