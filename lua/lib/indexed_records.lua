-- Records in one hash, with their indexes in one sorted set that is read by lexical range. An entry
-- of the index is a few words, of which the first says what it indexes. Reads see waiting writes.
local indexed_records = {}

local sub = string.sub

-- Returns the records that the script has decoded, by field, and the entries under which each is filed.
local function known(ctx)
  ctx.decoded, ctx.filed = ctx.decoded or {}, ctx.filed or {}
  return ctx.decoded, ctx.filed
end

-- Returns the functions for one pair of keys.
function indexed_records.under(hash_key, index_key)
  local indexed = {}

  function indexed.text(ctx, field)
    local stored = ctx.hashes[hash_key][field]
    if stored == nil then
      stored = redis.call("HGET", hash_key, field)
    end
    return stored or nil
  end

  function indexed.put_text(ctx, field, text)
    ctx.hashes[hash_key][field] = text or false
  end

  -- Returns a record that is stored as JSON. entries(record) lists its entries in the index.
  function indexed.get(ctx, field, entries)
    local decoded, filed = known(ctx)
    if decoded[field] == nil then
      local stored = indexed.text(ctx, field)
      decoded[field] = stored and cjson.decode(stored) or false
      filed[field] = stored and entries(decoded[field])
    end
    return decoded[field] or nil
  end

  -- Saves a record that is new or came from get, or deletes it when record is nil.
  function indexed.put(ctx, field, record, entries)
    local decoded, filed = known(ctx)
    local before, now = {}, record and entries(record) or {}
    for _, entry in ipairs(filed[field] or {}) do
      before[entry] = true
    end
    for _, entry in ipairs(now) do
      if not before[entry] then
        ctx.sorted[index_key][entry] = "0"
      end
      before[entry] = nil
    end
    for entry in pairs(before) do
      ctx.sorted[index_key][entry] = false
    end
    decoded[field], filed[field], ctx.hashes[hash_key][field] =
      record or false, now, record and cjson.encode(record) or false
  end

  function indexed.file(ctx, entry, present)
    ctx.sorted[index_key][entry] = present and "0" or false
  end

  function indexed.has(ctx, entry)
    if ctx.sorted[index_key][entry] == nil then
      return redis.call("ZSCORE", index_key, entry) and true or false
    end
    return ctx.sorted[index_key][entry] and true
  end

  -- Returns up to limit entries with a prefix, less the prefix, in order and from after a place.
  function indexed.range(ctx, prefix, limit, after)
    local from, list, waiting = prefix .. (after or ""), {}, 0
    for entry, present in pairs(ctx.sorted[index_key]) do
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
      if ctx.sorted[index_key][entry] == nil then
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
  function indexed.count(_, prefix)
    return redis.call("ZLEXCOUNT", index_key, "(" .. prefix, "(" .. prefix .. "~")
  end

  return indexed
end

return indexed_records
