-- Beats every server in turn, round after round. check.go works out from the number of requests
-- what each room was last sent.
--
-- The requests lie ready in one buffer, and only what changes is written into them, so that wrk
-- takes as little as it can from the cores that it shares.
--
-- Arguments: key, the fleet's path, the file of bodies (fleet.go), rooms in a request, a report
-- changes once in so many rounds, whether seq is sent, whether a guest comes and goes, the requests
-- so far, and to how many fleets the servers are dealt out (0 for one with no number).
local ffi = require("ffi")

local size, period, with_seq, with_guest, first
local servers, buffer = 0, nil
local starts, seq_at, round_at, guest_at = { [0] = 0 }, {}, {}, {}

local function write_number(at, number, width)
  for i = width - 1, 0, -1 do
    buffer[at + i], number = 48 + number % 10, math.floor(number / 10)
  end
end

-- Makes a room's report what it became in the round of its last change.
local function change(room, round)
  write_number(round_at[room], round, 4)
  if with_guest then
    local guest = math.ceil(round / period) % 2 == 1 and (',"guest-%06d"'):format(room) or (" "):rep(15)
    ffi.copy(buffer + guest_at[room], guest, 15)
  end
end

function init(args)
  size, period, first = tonumber(args[4]), tonumber(args[5]), tonumber(args[8])
  with_seq, with_guest = args[6] == "true", args[7] == "true"
  local split = tonumber(args[9])
  local head = ("/heartbeat HTTP/1.1\r\nHost: usher\r\nAuthorization: Bearer %s\r\n"):format(args[1])
    .. "Content-Type: application/json\r\nContent-Length: "
  local requests = {}
  for body in io.lines(args[3]) do
    local path = args[2] .. (split > 0 and servers % split or "")
    local text, start, from = "POST " .. path .. head .. #body .. "\r\n\r\n" .. body, starts[servers], 1
    seq_at[servers] = with_seq and start + select(2, text:find('"seq":1', 1, true))
    for room = servers * size, (servers + 1) * size - 1 do
      from = select(2, text:find('-r0000"', from, true))
      round_at[room], guest_at[room] = start + from - 5, start + from
    end
    servers = servers + 1
    requests[servers], starts[servers] = text, start + #text
  end
  buffer = ffi.new("uint8_t[?]", starts[servers] + 1, table.concat(requests))
  for room = 0, servers * size - 1 do
    local rounds = math.floor((first + servers - 1 - math.floor(room / size)) / servers)
    change(room, math.max(0, rounds - (rounds + room) % period))
  end
  -- wrk asks for one request that it never sends.
  sent = -1
end

function request()
  local number = first + math.max(sent, 0)
  sent = sent + 1
  local server, round = number % servers, math.floor(number / servers) + 1
  if with_seq then
    write_number(seq_at[server], round, 4)
  end
  for room = server * size, (server + 1) * size - 1 do
    if (round + room) % period == 0 then
      change(room, round)
    end
  end
  return ffi.string(buffer + starts[server], starts[server + 1] - starts[server])
end
