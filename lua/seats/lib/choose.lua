-- Chooses the room for a party. Beside what seats/lib/seats.lua needs, a party has: room (a name or ""),
-- prefix, hashes, regions, spread, hosting, criteria, and the position and place from which its search goes on.
local availability = require("rooms.lib.availability")
local conditions = require("seats.lib.conditions")
local deadlines = require("rooms.lib.deadlines")
local meta = require("lib.meta")
local query_shapes = require("seats.lib.query_shapes")
local rooms = require("rooms.lib.rooms")
local roster = require("rooms.lib.roster")
local search = require("seats.lib.search")
local seats = require("seats.lib.seats")
local text = require("lib.text")

local choose = {}

local function takes(ctx, room, party)
  return room and availability.is_offered_to(room, party.teams) and not seats.refusal(ctx, party, room)
end

-- Reports whether a room would be on offer if the party gave up its holds there.
local function opens_for(ctx, room, party)
  for _, player in ipairs(room.availability == "full" and room.private == "" and party.players or {}) do
    if roster.seat(ctx, room, player) == "held" then
      return true
    end
  end
  return availability.is_offered(room)
end

-- Returns a room where some of the party sit already, and which so needs fewer free seats than a
-- search asks for.
local function own_room(ctx, party, region)
  for _, name in ipairs(party.known) do
    local room = deadlines.open(ctx, name)
    if
      room
      and conditions.match(room, party, region)
      and opens_for(ctx, room, party)
      and not seats.refusal(ctx, party, room)
    then
      return room
    end
  end
  return nil
end

local function is_plain(party)
  return not (party.spread or party.hosting)
    and party.room == ""
    and #party.known == 0
    and party.after == ""
    and party.position == "1"
end

-- ctx.last_walk is the last party's walk through its regions. With pack, the room that it stands at only gets
-- fuller, so the next party that asks the same goes on from there, as long as no other room changes.
function choose.follows_last(ctx, party)
  local last = ctx.last_walk
  return last
    and last.hashes == party.hashes
    and last.criteria == party.criteria
    and last.asked == party.regions
    and last.size == #party.players
    and is_plain(party)
end

-- Returns the walk; or nil and a reply, while the index for its query is not there.
local function new_walk(ctx, party)
  local shape, refusal
  if party.criteria and party.criteria.shape and ctx.exists then
    shape, refusal = query_shapes.prepare(ctx, party.criteria.shape)
    if not shape then
      ctx.last_walk = nil
      return nil, refusal or { "again", "1", "" }
    end
  end
  rooms.commit_index(ctx)
  local walk = {
    shape = shape,
    criteria = party.criteria,
    hashes = party.hashes,
    asked = party.regions,
    size = #party.players,
    regions = text.split(party.regions, text.ITEM),
    position = tonumber(party.position),
    after = party.after,
  }
  ctx.last_walk = is_plain(party) and walk
  return walk
end

-- Returns the room; or nil and a refusal, "again" or "upgrading"; or nothing when no room fits.
function choose.room(ctx, party, follows_last)
  if party.room ~= "" then
    ctx.last_walk = nil
    local room = deadlines.open(ctx, party.room)
    local refusal = not room and rooms.not_found(party.room) or seats.refusal(ctx, party, room)
    return not refusal and room, refusal
  end

  local walk, refusal = ctx.last_walk, nil
  if not follows_last then
    walk, refusal = new_walk(ctx, party)
  end
  if not walk then
    return nil, refusal
  end
  while not takes(ctx, walk.room, party) do
    local region = walk.regions[walk.position]
    if not region then
      return nil
    end
    walk.next_room = walk.next_room
      or search.start(ctx, {
        prefix = party.prefix,
        hashes = walk.hashes,
        criteria = walk.criteria,
        shape = walk.shape,
        region = region,
        min_free = walk.size,
        most_first = party.spread,
        after = walk.after,
      })
    local room, stopped = walk.next_room()
    walk.room = room
    if stopped then
      return nil, { "again", tostring(walk.position), stopped }
    elseif not room and meta.is_upgrading(ctx) then
      ctx.last_walk = nil
      return nil, { "upgrading" }
    elseif not room then
      local own = own_room(ctx, party, region)
      if own then
        return own
      end
      walk.position, walk.after, walk.next_room = walk.position + 1, "", nil
    end
  end
  return walk.room
end

return choose
