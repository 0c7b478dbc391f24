-- The fleet's one ledger of hosting. Each kind of record and entry belongs to one part:
--
-- lib/deployments.lua  "v VERSION", "d VERSION"; deployment
-- lib/processes.lua    "p ID"; list, version, machine, stopping, space, warm, trial, room, unopened
-- lib/releases.lua     "home"
-- lib/orders.lua       order
-- lib/dormant.lua      "r ROOM", "c ROOM"; suspended, destroyed
-- lib/stays.lua        "h ROOM", "l ID N"
-- lib/usage.lua        "u ID"
-- lib/tally.lua        "tally"
-- lib/placing.lua      unplaced
-- lib/apps.lua         "app FIELD"
-- lib/lobbies.lua      "lobby ROOM", "code CODE", "state ROOM"; lobby, source, local
local keys = require("lib.keys")

return require("lib.ledger")(keys.hosting, keys.hosting_index)
