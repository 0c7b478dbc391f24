-- Records in one hash, with their indexes in one sorted set that is read by lexical range. An entry
-- of the index is a few words, of which the first says what it indexes. Reads see waiting writes.
local writes = require("lib.writes")

local sub = string.sub

return function(hash_key, index_key)
  local indexed = {}
  local values, members = writes.hash(hash_key), writes.sorted(index_key)
  local decoded, filed = {}, {}

  function indexed.text(field)
    local stored = values[field]
    if stored == nil then
      stored = redis.call("HGET", hash_key, field)
    end
    return stored or nil
  end

  function indexed.put_text(field, text)
    values[field] = text or false
  end

  -- Returns a record that is stored as JSON. entries(record) lists its entries in the index.
  function indexed.get(field, entries)
    if decoded[field] == nil then
      local stored = indexed.text(field)
      decoded[field] = stored and cjson.decode(stored) or false
      filed[field] = stored and entries(decoded[field])
    end
    return decoded[field] or nil
  end

  -- Saves a record that is new or came from get, or deletes it when record is nil.
  function indexed.put(field, record, entries)
    local before, now = {}, record and entries(record) or {}
    for _, entry in ipairs(filed[field] or {}) do
      before[entry] = true
    end
    for _, entry in ipairs(now) do
      if not before[entry] then
        members[entry] = "0"
      end
      before[entry] = nil
    end
    for entry in pairs(before) do
      members[entry] = false
    end
    decoded[field], filed[field], values[field] = record or false, now, record and cjson.encode(record) or false
  end

  function indexed.file(entry, present)
    members[entry] = present and "0" or false
  end

  function indexed.has(entry)
    if members[entry] == nil then
      return redis.call("ZSCORE", index_key, entry) and true or false
    end
    return members[entry] and true
  end

  -- Returns up to limit entries with a prefix, less the prefix, in order and from after a place.
  function indexed.range(prefix, limit, after)
    local from, list, waiting = prefix .. (after or ""), {}, 0
    for entry, present in pairs(members) do
      if sub(entry, 1, #prefix) == prefix then
        waiting = waiting + 1
        if present and (not after or entry > from) then
          list[#list + 1] = sub(entry, #prefix + 1)
        end
      end
    end
    local added = #list
    local stored = redis.call("ZRANGEBYLEX", index_key, "(" .. from, "(" .. prefix .. "~", "LIMIT", 0, limit + waiting)
    for _, entry in ipairs(stored) do
      -- The embedded store's Lua would keep a nil at the end of the list, and then fail to sort it.
      if members[entry] == nil then
        list[#list + 1] = sub(entry, #prefix + 1)
      end
    end
    if added > 0 then
      table.sort(list)
    end
    for i = #list, limit + 1, -1 do
      list[i] = nil
    end
    return list
  end

  -- Counts the entries with a prefix, as of the last commit.
  function indexed.count(prefix)
    return redis.call("ZLEXCOUNT", index_key, "(" .. prefix, "(" .. prefix .. "~")
  end

  return indexed
end
