-- Which machine takes a new process, and why none does.
--
-- A need has region ("" for any), avoid, runtime, env and fleet; and takes, from the deployment: cpu,
-- memory, ports, protocol, not_in_pod, and the env and fleet to which its maker's key was confined.
local machines = require("hosting.lib.machines")
local text = require("lib.text")

local fit = {}

local records = machines.records
local PAGE, MOST_PAGES, MOST_EXPLAINED = 64, 160, 200
-- A claim that turns out not to be needed is released within this time.
local UNSURE_MS = 100

local SHORT_OF = { cpu = "too little free CPU", memory = "too little free memory", ports = "too few free ports" }

local function covers(wide, narrow)
  return (not wide.env or wide.env == narrow.env) and (not wide.fleet or wide.fleet == narrow.fleet)
end

-- Returns why a machine cannot take a process, counting the claims made up to a time, or nothing.
local function obstacle(ctx, machine, need, until_time)
  local takes, is_cluster = need.takes, machine.runtime == "kubernetes"
  if not covers(machine, need) then
    return "its key does not cover this fleet"
  elseif need.runtime and need.runtime ~= machine.runtime and not (is_cluster and need.runtime == "container") then
    return "its runtime is not " .. need.runtime
  elseif is_cluster and takes.not_in_pod then
    return takes.not_in_pod
  elseif machine.runtime == "process" and not covers(takes, machine) then
    return "a plain process needs to be deployed with a key as wide as the agent's; "
      .. "limit the agent's key too, or run containers"
  elseif (takes.protocol or 0) > (machine.protocol or 0) then
    return "its agent is too old for this deployment"
  elseif machines.is_silent(ctx, machine) then
    return "its agent is silent"
  elseif machine.drained then
    return "it is drained"
  elseif machine.unable then
    return machine.unable
  -- A cluster has other nodes.
  elseif machine.id == need.avoid and not is_cluster then
    return "it has just failed this room"
  end
  for _, resource in ipairs(machines.RESOURCES) do
    if machines.free(machine, resource, until_time) < takes[resource] then
      return SHORT_OF[resource]
    end
  end
  return nil
end

local function first_in(ctx, prefix, after, need)
  for _ = 1, MOST_PAGES do
    local entries = records.range(ctx, prefix, PAGE, after)
    for _, entry in ipairs(entries) do
      local memory, ports = string.match(entry, "(%d+) (%d+) %S+$")
      local machine = tonumber(memory) >= need.takes.memory
        and tonumber(ports) >= need.takes.ports
        and machines.of_entry(ctx, entry)
      if machine and not obstacle(ctx, machine, need) then
        return machine
      elseif machine and machines.is_silent(ctx, machine) then
        machine.silent = true
        machines.save(ctx, machine)
      end
    end
    if #entries < PAGE then
      break
    end
    after = entries[PAGE]
  end
  return nil
end

-- Returns the fullest machine that can take a process, or nothing.
function fit.choose(ctx, need)
  local region = need.region ~= "" and need.region .. " "
  local after = region and text.pad(need.takes.cpu, 9) or nil
  return first_in(ctx, "space 0 " .. (region or ""), after, need)
    or first_in(ctx, "space 1 " .. (region or ""), after, need)
    or first_in(ctx, "space 2 " .. (region or ""), after, need)
end

local function regions_with_machines(ctx)
  local names, entry = {}, records.range(ctx, "region ", 1)[1]
  while entry and #names < 20 do
    names[#names + 1] = string.match(entry, "^%S+")
    entry = records.range(ctx, "region ", 1, names[#names] .. " ~")[1]
  end
  return names
end

-- Returns why no machine can take a process, and whether that may change in a moment.
function fit.explain(ctx, need)
  local place = need.region ~= "" and "region " .. need.region or "any region"
  local entries = records.range(ctx, "region " .. (need.region ~= "" and need.region .. " " or ""), MOST_EXPLAINED)
  if #entries == 0 then
    local others = regions_with_machines(ctx)
    local hint = others[1] and "there are machines in " .. table.concat(others, ", ") or "usher agent adds one"
    return "there is no machine in " .. place .. "; " .. hint, false
  end
  local counts, causes, unsure = {}, {}, false
  for _, entry in ipairs(entries) do
    local machine = machines.of_entry(ctx, entry)
    local cause = obstacle(ctx, machine, need) or SHORT_OF.ports
    unsure = unsure or not obstacle(ctx, machine, need, ctx.now - UNSURE_MS)
    causes[#causes + 1] = not counts[cause] and cause or nil
    counts[cause] = (counts[cause] or 0) + 1
  end
  for i, cause in ipairs(causes) do
    causes[i] = cause .. " (" .. counts[cause] .. (counts[cause] == 1 and " machine)" or " machines)")
  end
  return "no machine in " .. place .. " can take the process: " .. table.concat(causes, ", "), unsure
end

return fit
