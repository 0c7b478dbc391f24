-- Separators, and helpers for the strings built with them. No name, id or compact JSON holds a
-- control character, so nothing needs escaping.
local text = { FIELD = "\31", ITEM = "\30", PART = "\29" }

local find, sub = string.find, string.sub

-- Splits a string in which every piece is followed by the separator.
function text.split(joined, separator)
  local pieces, count, from, size = {}, 0, 1, #joined
  while from <= size do
    local stop = find(joined, separator, from, true)
    count = count + 1
    pieces[count] = sub(joined, from, stop - 1)
    from = stop + 1
  end
  return pieces
end

-- The reverse of split. It joins in runs, because miniredis fails on a long table.concat.
function text.join(pieces, separator)
  local joined = ""
  for from = 1, #pieces, 1000 do
    joined = joined .. table.concat(pieces, separator, from, math.min(from + 999, #pieces)) .. separator
  end
  return joined
end

return text
