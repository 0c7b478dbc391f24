-- Separators, and helpers for the strings built with them. No name, id or compact JSON holds a
-- control character, so nothing needs escaping.
local text = { FIELD = "\31", ITEM = "\30", PART = "\29" }

local find, sub = string.find, string.sub

local function remembering(convert)
  return setmetatable({}, {
    __index = function(known, value)
      local result = convert(value)
      known[value] = result
      return result
    end,
  })
end

-- tostring and tonumber as tables. Both are slow, and a batch needs the same few results again and again.
text.digits, text.numbers = remembering(tostring), remembering(tonumber)

-- Splits a string in which every piece is followed by the separator.
function text.split(joined, separator)
  if find(joined, separator, 1, true) == #joined then
    return { sub(joined, 1, -2) }
  end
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

-- Returns a whole number with zeros before it, so that two of them sort as text.
function text.pad(number, size)
  return sub("0000000000000" .. number, -size)
end

-- Reports whether a roster has a player.
function text.lists(roster, player)
  local item = player .. text.ITEM
  return sub(roster, 1, #item) == item or find(roster, text.ITEM .. item, 1, true) ~= nil
end

-- Returns a user's text, which holds no control character, for a message.
function text.quote(value)
  return '"' .. value .. '"'
end

-- Calls each(ctx, subject, player, true) for each player who is only in the roster after, and
-- each(ctx, subject, player, false) for each who is only in the one before. That one lies in a longer
-- string, from first to last.
function text.compare_rosters(ctx, before, first, last, after, each, subject)
  local ITEM, at, size = text.ITEM, 1, #after
  -- Most changes leave the start of a roster as it was. Each step tries half of what may still be the same.
  local stop = size
  while at < stop do
    local span = stop - at - 1
    local middle = find(after, ITEM, at + (span - span % 2) / 2, true)
    if middle == stop then
      break
    elseif find(before, sub(after, at, middle), first, true) == first then
      first = first + middle + 1 - at
      at = middle + 1
    else
      stop = middle
    end
  end
  if find(after, ITEM, at, true) == size and find(before, ITEM, first, true) == last then
    local went, came = sub(before, first, last - 1), sub(after, at, size - 1)
    if went ~= came then
      each(ctx, subject, came, true)
      each(ctx, subject, went, false)
    end
    return
  end

  local left = {}
  while first <= last do
    stop = find(before, ITEM, first, true)
    left[sub(before, first, stop - 1)], first = true, stop + 1
  end
  while at <= size do
    stop = find(after, ITEM, at, true)
    local player = sub(after, at, stop - 1)
    if left[player] then
      left[player] = nil
    else
      each(ctx, subject, player, true)
    end
    at = stop + 1
  end
  for player in pairs(left) do
    each(ctx, subject, player, false)
  end
end

return text
