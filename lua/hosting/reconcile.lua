-- One bounded pass over what a fleet hosts: silent processes, old records, rooms that wait for a
-- process, trials and warm processes.
--
-- KEYS   the fleet's keys (lib/keys.lua)
-- ARGV   offer (hosting/lib/launch.lua)
-- Reply  "ok" and the ms until the next pass (0: more is due now); or "need", also after it has used the offer
-- Twice  the second run is the next pass
local args = require("lib.args")
local dormant = require("hosting.lib.dormant")
local keys = require("lib.keys")
local launch = require("hosting.lib.launch")
local lifecycle = require("hosting.lib.lifecycle")
local placing = require("hosting.lib.placing")
local processes = require("hosting.lib.processes")
local rooms = require("rooms.lib.rooms")
local warm = require("hosting.lib.warm")

local BATCH, LONGEST_WAIT = 20, 60000

local offer = cjson.decode((args.take(1)))

local due = redis.call("ZRANGEBYSCORE", keys.hosting_due, "-inf", args.now, "LIMIT", 0, BATCH)
for _, id in ipairs(due) do
  local p = lifecycle.open(id)
  if p then
    processes.save(p)
  end
end
local expiry_wait = #due == BATCH and 0 or dormant.expire(BATCH)
local placing_wait, need = placing.place_waiting(offer, BATCH)
rooms.commit()

local warm_wait
if not need then
  warm_wait, need = warm.step(offer)
  rooms.commit()
end
return launch.reply(offer, need or { "ok", math.min(LONGEST_WAIT, expiry_wait, placing_wait, warm_wait) })
