-- Reads one path again and again.
--
-- Arguments: key ("" for none), path.
local text

function init(args)
  text = wrk.format("GET", args[2], { Authorization = args[1] ~= "" and "Bearer " .. args[1] or nil })
  -- wrk asks for one request that it never sends.
  sent = -1
end

function request()
  sent = sent + 1
  return text
end
