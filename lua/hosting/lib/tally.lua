-- What has happened to a fleet's processes, counted for /metrics. A count is written with the change
-- that it counts, so it is made once, whichever front end or reaper ran the script.
--
-- regions   by region: a count for each kind of mishap
-- starts    by the upper bound in ms: how many processes took so long to start. start_ms is their sum
local hosting = require("hosting.lib.hosting")

local tally = {}

-- No region can have these names. internal/server/metrics has them too.
local ANY, OTHER = "(any)", "(other)"
local MOST_REGIONS = 32
local BOUNDS_MS = { 100, 250, 500, 1000, 2500, 5000, 10000, 30000, 60000, 120000, 300000 }

local function no_entries()
  return {}
end

local function load()
  return hosting.get("tally", no_entries) or { regions = { [ANY] = { no_capacity = 0 } }, start_ms = 0 }
end

local function save(record)
  hosting.put("tally", record, no_entries)
end

local function has_space(record)
  local size = 0
  for region in pairs(record.regions) do
    size = size + ((region == ANY or region == OTHER) and 0 or 1)
  end
  return size < MOST_REGIONS
end

local function add(region, is_real, kind, amount)
  local record = load()
  region = region == "" and ANY or region
  if not record.regions[region] and not (is_real and has_space(record)) then
    region = OTHER
  end
  local counts = record.regions[region] or {}
  if amount > 0 or not record.regions[region] then
    counts[kind], record.regions[region] = (counts[kind] or 0) + amount, counts
    save(record)
  end
end

-- Gives a new process's region its counts, so that the first mishap shows as a rise from 0.
function tally.new_process(p)
  add(p.region, true, "no_capacity", 0)
end

function tally.crash(p, reason)
  add(p.region, true, reason, 1)
end

-- Callers can name any region. One is counted under its name only if is_real, or a process has run there.
function tally.no_capacity(region, is_real)
  add(region, is_real, "no_capacity", 1)
end

function tally.start(took_ms)
  local record, bucket = load(), "more"
  for i = #BOUNDS_MS, 1, -1 do
    bucket = took_ms <= BOUNDS_MS[i] and tostring(BOUNDS_MS[i]) or bucket
  end
  record.starts = record.starts or {}
  record.starts[bucket], record.start_ms = (record.starts[bucket] or 0) + 1, record.start_ms + took_ms
  save(record)
end

-- Returns two lists: region, kind and count in turn; and the number of starts, their ms in all, and in
-- turn each bound and how many starts were within it.
function tally.describe()
  local record, mishaps = load(), {}
  for region, counts in pairs(record.regions) do
    for kind, count in pairs(counts) do
      table.insert(mishaps, region)
      table.insert(mishaps, kind)
      table.insert(mishaps, count)
    end
  end
  local buckets, starts, within = record.starts or {}, { 0, record.start_ms }, 0
  for _, bound in ipairs(BOUNDS_MS) do
    within = within + (buckets[tostring(bound)] or 0)
    table.insert(starts, bound)
    table.insert(starts, within)
  end
  starts[1] = within + (buckets.more or 0)
  return mishaps, starts
end

return tally
