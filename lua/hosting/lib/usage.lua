-- What a process has used over its life. "u PROCESS" has its samples, each "AT CPU MEMORY CONNECTIONS".
-- The process has the time of the last in sampled, and in sample_gap how far apart they are by now.
local hosting = require("hosting.lib.hosting")
local text = require("lib.text")

local usage = {}

local MOST_SAMPLES, FIRST_GAP_MS = 60, 10000

-- Returns a process's samples, oldest first.
function usage.samples(ctx, p)
  return text.split(hosting.text(ctx, "u " .. p.id) or "", text.ITEM)
end

local function every_other(samples)
  local half = {}
  for i = 1, #samples, 2 do
    half[#half + 1] = samples[i]
  end
  return half
end

-- Takes the numbers of an agent's report. The caller saves the process.
function usage.note(ctx, p, report)
  p.connections, p.cpu, p.memory = report.connections, report.cpu, report.memory
  local gap = p.sample_gap or FIRST_GAP_MS
  if not (p.cpu or p.memory) or p.sampled and ctx.now < p.sampled + gap then
    return
  end
  local samples = usage.samples(ctx, p)
  if #samples == MOST_SAMPLES then
    samples, p.sample_gap = every_other(samples), 2 * gap
  end
  samples[#samples + 1] = ctx.now .. " " .. (p.cpu or 0) .. " " .. (p.memory or 0) .. " " .. p.connections
  p.sampled = ctx.now
  hosting.put_text(ctx, "u " .. p.id, text.join(samples, text.ITEM))
end

function usage.forget(ctx, p)
  hosting.put_text(ctx, "u " .. p.id, nil)
end

return usage
