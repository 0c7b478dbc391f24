-- Reserves a seat for a new player with each request.
--
-- Arguments: key, path, a prefix for the players, more fields for the body, and whether each request
-- has an Idempotency-Key. LOW and HIGH in the fields are the ends of a band that differs for each request.
local head, prefix, fields, keyed, has_band

function init(args)
  head = ("POST %s HTTP/1.1\r\nHost: usher\r\nAuthorization: Bearer %s\r\n"):format(args[2], args[1])
    .. "Content-Type: application/json\r\n"
  prefix, fields, keyed = args[3], args[4], args[5] == "true"
  has_band = fields:find("LOW", 1, true)
  -- wrk asks for one request that it never sends.
  sent = -1
end

function request()
  sent = sent + 1
  local player = prefix .. sent
  local low = 900 + sent * 37 % 1000
  local own = has_band and fields:gsub("LOW", low):gsub("HIGH", low + 200) or fields
  local body = '{"players":["' .. player .. '"]' .. own .. "}"
  local key = keyed and "Idempotency-Key: " .. player .. "\r\n" or ""
  return head .. key .. "Content-Length: " .. #body .. "\r\n\r\n" .. body
end
