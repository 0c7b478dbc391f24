-- One bounded pass over what a fleet hosts: silent processes, old records, rooms that wait for a
-- process, trials and warm processes.
--
-- Request  offer (hosting/lib/launch.lua)
-- Reply    wait_ms until the next pass, 0 when more is due now; or "need", also after it has used the offer
-- Twice    the second run is the next pass
local assigning = require("hosting.lib.assigning")
local dormant = require("hosting.lib.dormant")
local keys = require("lib.keys")
local launch = require("hosting.lib.launch")
local lifecycle = require("hosting.lib.lifecycle")
local meta = require("lib.meta")
local operation = require("lib.operation")
local processes = require("hosting.lib.processes")
local warm = require("hosting.lib.warm")

local BATCH, LONGEST_WAIT = 20, 60000

return operation.write(function(ctx, request)
  local due = redis.call("ZRANGEBYSCORE", keys.hosting_due, "-inf", ctx.now, "LIMIT", 0, BATCH)
  for _, id in ipairs(due) do
    local p = lifecycle.open(ctx, id)
    if p then
      processes.save(ctx, p)
    end
  end
  local expiry_wait = #due == BATCH and 0 or dormant.expire(ctx, BATCH)
  local assigning_wait, need = assigning.place_waiting(ctx, request.offer, BATCH)
  local warm_wait
  if not need then
    meta.commit(ctx)
    warm_wait, need = warm.step(ctx, request.offer)
  end
  return need or { wait_ms = math.min(LONGEST_WAIT, expiry_wait, assigning_wait, warm_wait) }
end, launch.reply)
