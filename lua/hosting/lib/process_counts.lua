-- What has happened to a fleet's processes, counted for /metrics. A count is written with the change
-- that it counts, so it is made once, whichever front end or reaper ran the script.
--
-- regions   by region: a count for each kind of mishap
-- starts    by the upper bound in ms: how many processes took so long to start. start_ms is their sum
local hosting = require("hosting.lib.hosting")

local process_counts = {}

-- No region can have these names. internal/server/metrics has them too.
local ANY, OTHER = "(any)", "(other)"
local MOST_REGIONS = 32
local BOUNDS_MS = { 100, 250, 500, 1000, 2500, 5000, 10000, 30000, 60000, 120000, 300000 }

local function no_entries()
  return {}
end

local function load(ctx)
  return hosting.get(ctx, "tally", no_entries) or { regions = { [ANY] = { no_capacity = 0 } }, start_ms = 0 }
end

local function save(ctx, record)
  hosting.put(ctx, "tally", record, no_entries)
end

local function has_space(record)
  local size = 0
  for region in pairs(record.regions) do
    size = size + ((region == ANY or region == OTHER) and 0 or 1)
  end
  return size < MOST_REGIONS
end

local function add(ctx, region, is_real, kind, amount)
  local record = load(ctx)
  region = region == "" and ANY or region
  if not record.regions[region] and not (is_real and has_space(record)) then
    region = OTHER
  end
  local counts = record.regions[region] or {}
  if amount > 0 or not record.regions[region] then
    counts[kind], record.regions[region] = (counts[kind] or 0) + amount, counts
    save(ctx, record)
  end
end

-- Gives a new process's region its counts, so that the first mishap shows as a rise from 0.
function process_counts.new_process(ctx, p)
  add(ctx, p.region, true, "no_capacity", 0)
end

function process_counts.crash(ctx, p, reason)
  add(ctx, p.region, true, reason, 1)
end

-- Callers can name any region. One is counted under its name only if is_real, or a process has run there.
function process_counts.no_capacity(ctx, region, is_real)
  add(ctx, region, is_real, "no_capacity", 1)
end

function process_counts.start(ctx, took_ms)
  local record, bucket = load(ctx), "more"
  for i = #BOUNDS_MS, 1, -1 do
    bucket = took_ms <= BOUNDS_MS[i] and tostring(BOUNDS_MS[i]) or bucket
  end
  record.starts = record.starts or {}
  record.starts[bucket], record.start_ms = (record.starts[bucket] or 0) + 1, record.start_ms + took_ms
  save(ctx, record)
end

-- Returns the counts of mishaps by region and kind, and a histogram of the starts.
function process_counts.describe(ctx)
  local record = load(ctx)
  local buckets, within, count = record.starts or {}, {}, 0
  for i, bound in ipairs(BOUNDS_MS) do
    count = count + (buckets[tostring(bound)] or 0)
    within[i] = { ms = bound, count = count }
  end
  return record.regions, { count = count + (buckets.more or 0), ms = record.start_ms, within = within }
end

return process_counts
