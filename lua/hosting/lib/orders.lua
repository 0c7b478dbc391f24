-- What agents must be told. An order only points at a process or a room, whose state is read when
-- the order goes out, and it stays until the agent says that it is done.
--
--   order MACHINE PROCESS KIND ROOM SESSION
--
-- A kick has its player, in hex, in place of the session.
-- The kinds sort in the order in which an agent must carry them out.
local hosting = require("hosting.lib.hosting")
local signals = require("lib.signals")

local orders = { START = "1", REMOVE = "2", OPEN = "3", STOP_SOON = "4", STOP = "5", KICK = "6", REPORT = "7" }

local function entry(process, kind, name, session)
  return "order "
    .. process.machine
    .. " "
    .. process.id
    .. " "
    .. kind
    .. " "
    .. (name or "")
    .. " "
    .. (session or "")
end

function orders.add(ctx, process, kind, name, session)
  hosting.file(ctx, entry(process, kind, name, session), true)
  signals.machine(ctx, process.machine)
end

function orders.waits(ctx, process, kind, name, session)
  return hosting.has(ctx, entry(process, kind, name, session))
end

-- Returns the ids of a machine's first orders.
function orders.of(ctx, machine, limit)
  return hosting.range(ctx, "order " .. machine .. " ", limit)
end

-- Returns the process's id, the kind, the room's name and the session of an order's id.
function orders.read(id)
  return string.match(id, "^(%S+) (%d) (%S*) (%S*)$")
end

function orders.finish(ctx, machine, id)
  hosting.file(ctx, "order " .. machine .. " " .. id, false)
end

function orders.clear(ctx, process)
  for _, rest in ipairs(orders.of(ctx, process.machine .. " " .. process.id, 100000)) do
    orders.finish(ctx, process.machine, process.id .. " " .. rest)
  end
end

return orders
