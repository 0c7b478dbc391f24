-- The frames of an operation, which is a function of a context and a request.
--
-- A request is a table of named fields, and so is a reply; returning nothing is an empty reply. A
-- refusal is a list: its code and its message. { "again" } has Go run the script once more.
--
-- The script's own arguments are the request as JSON, the actor for the audit log, the operation's id
-- (lib/expiring.lua), and the id of the actor's key. Go's side is internal/store/operation.go.
local context = require("lib.context")
local expiring = require("lib.expiring")
local meta = require("lib.meta")
local writes = require("lib.writes")

local operation = {}

-- Redis returns only lists, so named fields go as names and values in turn. A list that starts
-- with text or a number goes as it is, so it must not have named fields within it.
local function flatten(value)
  if type(value) == "boolean" then
    return value and 1 or 0
  elseif type(value) ~= "table" or value[1] ~= nil and type(value[1]) ~= "table" then
    return value
  end
  local list = {}
  if value[1] ~= nil then
    for i = 1, #value do
      list[i] = flatten(value[i])
    end
    return list
  end
  for name, item in pairs(value) do
    list[#list + 1] = name
    list[#list + 1] = flatten(item)
  end
  return list
end

local function begin(ctx)
  ctx.actor, ctx.operation = ARGV[context.FIRST_ARGUMENT + 1], ARGV[context.FIRST_ARGUMENT + 2]
  ctx.actor_id = ARGV[context.FIRST_ARGUMENT + 3] or ""
  return ctx, cjson.decode(ARGV[context.FIRST_ARGUMENT])
end

local function answer(ctx, request, run)
  local reply = run(ctx, request) or {}
  return reply[1] and reply or { "ok", flatten(reply) }
end

local function answer_once(ctx, request, run)
  return expiring.once(ctx, ctx.operation, answer, request, run)
end

local function on_fleet(respond, run, finish)
  local ctx, request = begin(context.of_fleet())
  local reply = respond(ctx, request, run)
  meta.commit(ctx)
  return finish and finish(ctx, request, reply) or reply
end

local function on_global(respond, run)
  local ctx, request = begin(context.global())
  local reply = respond(ctx, request, run)
  writes.flush(ctx)
  return reply
end

-- Runs an operation on a fleet, and drops the writes that wait, such as those of deadlines that have passed.
function operation.read(run)
  local ctx, request = begin(context.of_fleet())
  return answer(ctx, request, run)
end

-- Runs an operation and commits, also after a refusal, which must therefore come before its own changes.
-- finish(ctx, request, reply), if there is one, then returns what Go gets.
function operation.write(run, finish)
  return on_fleet(answer, run, finish)
end

-- The same, but a second run gets the reply of the first, if that was no refusal.
function operation.once(run, finish)
  return on_fleet(answer_once, run, finish)
end

-- The same three for what belongs to no fleet.
function operation.read_global(run)
  local ctx, request = begin(context.global())
  return answer(ctx, request, run)
end

function operation.write_global(run)
  return on_global(answer, run)
end

function operation.once_global(run)
  return on_global(answer_once, run)
end

return operation
