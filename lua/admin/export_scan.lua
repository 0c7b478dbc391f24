-- Reads a page of a hash. The outcomes of operations (lib/kept.lua) are left out.
--
-- KEYS   the fleet's keys (lib/keys.lua), or the global ones (lib/global_keys.lua)
-- ARGV   "fleet" or "global", the key's name, the start of the fields, cursor, "values" or ""
-- Reply  "ok", the next cursor, then each field, followed by its value if those were asked for
-- Twice  it writes nothing
local args = require("lib.args")

local scope, name, prefix, cursor, values = args.take(5)
local keys = scope == "global" and require("lib.global_keys") or require("lib.keys")

local page = redis.call("HSCAN", keys[name], cursor, "MATCH", prefix .. "*", "COUNT", 100)
local reply = { "ok", page[1] }
for i = 1, #page[2], 2 do
  local field = page[2][i]
  if name ~= "kept" or string.sub(field, 1, 3) ~= "op " then
    reply[#reply + 1] = field
    reply[#reply + 1] = values ~= "" and page[2][i + 1] or nil
  end
end
return reply
