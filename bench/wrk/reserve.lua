-- Reserves a seat for a new player with each request.
--
-- Arguments: key, path, a prefix for the players, more fields for the body, and whether each request
-- has an Idempotency-Key.
local head, prefix, fields, keyed

function init(args)
  head = ("POST %s HTTP/1.1\r\nHost: usher\r\nAuthorization: Bearer %s\r\n"):format(args[2], args[1])
    .. "Content-Type: application/json\r\n"
  prefix, fields, keyed = args[3], args[4], args[5] == "true"
  -- wrk asks for one request that it never sends.
  sent = -1
end

function request()
  sent = sent + 1
  local player = prefix .. sent
  local body = '{"players":["' .. player .. '"]' .. fields .. "}"
  local key = keyed and "Idempotency-Key: " .. player .. "\r\n" or ""
  return head .. key .. "Content-Length: " .. #body .. "\r\n\r\n" .. body
end
