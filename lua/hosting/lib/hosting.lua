-- The fleet's indexed records of hosting. Each kind of record and entry belongs to one part:
--
-- hosting/lib/deployments.lua  "v VERSION", "d VERSION"; deployment
-- hosting/lib/processes.lua    "p ID"; list, version, machine, stopping, space, warm, trial, room, unopened
-- hosting/lib/releases.lua     "home"
-- hosting/lib/orders.lua       order
-- hosting/lib/dormant.lua      "r ROOM", "c ROOM"; suspended, destroyed
-- hosting/lib/saves.lua        "s ROOM"
-- hosting/lib/assignments.lua  "h ROOM", "l ID N"
-- hosting/lib/usage.lua        "u ID"
-- hosting/lib/process_counts.lua  "tally"
-- hosting/lib/assigning.lua    unplaced
-- hathora/lib/apps.lua         "app FIELD"
-- hathora/lib/lobbies.lua      "lobby ROOM", "code CODE", "state ROOM"; lobby, source, local
local indexed_records = require("lib.indexed_records")
local keys = require("lib.keys")

local hosting = {}

local records = indexed_records.under(keys.hosting, keys.hosting_index)

hosting.text, hosting.put_text, hosting.get, hosting.put = records.text, records.put_text, records.get, records.put
hosting.file, hosting.has, hosting.range, hosting.count = records.file, records.has, records.range, records.count

return hosting
