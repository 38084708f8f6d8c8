-- Traversal, sorting and names that depend on neither addresses nor Lua's hash seed.
local core = ...
local _ENV = core.globals

local next, type, error, rawget, rawset, rawequal, select = next, type, error, rawget, rawset, rawequal, select
local getmetatable, setmetatable, count_steps = core.debug.getmetatable, core.setmetatable, core.count_steps
local sort, move, tostring = table.sort, table.move, tostring
local format, find, sub = string.format, string.find, string.sub

local WEAK_KEYS, WEAK_VALUES = { __mode = "k" }, { __mode = "v" }
local OBJECTS = { table = true, ["function"] = true, thread = true }
local MAX_CACHED = 500
local SMALL = 8 -- Up to so many keys, sorting is faster than caching the order.

-- An object's serial number stands in for its address. It gets one when first used as a key or printed.
local serials, last_serial = setmetatable({}, WEAK_KEYS), 0

local function numbered(key)
    if OBJECTS[type(key)] and not serials[key] then
        last_serial = last_serial + 1
        serials[key] = last_serial
    end
    return key
end
core.numbered = numbered

function _G.rawset(object, key, value) return rawset(object, numbered(key), value) end

-- Returns the keys and their count: numbers and text ascending, false, true, objects by serial.
local function sorted_keys(object)
    local keys, count, text_count = { nil, nil, nil, nil }, 0, 0
    for key in next, object do
        count = count + 1
        keys[count] = key
        if type(key) == "string" then text_count = text_count + 1 end
    end
    if count > SMALL then count_steps(200 * count) end
    if text_count == count then
        sort(keys)
        return keys, count
    end
    local numbers, texts, others, by_rank = {}, {}, {}, {}
    for i = 1, count do
        local key = keys[i]
        local kind = type(key)
        if kind == "number" then
            numbers[#numbers + 1] = key
        elseif kind == "string" then
            texts[#texts + 1] = key
        else
            local rank = key == false and -1 or key == true and 0 or serials[numbered(key)]
            others[#others + 1], by_rank[rank] = rank, key
        end
    end
    sort(numbers)
    sort(texts)
    sort(others)
    move(numbers, 1, #numbers, 1, keys)
    move(texts, 1, #texts, #numbers + 1, keys)
    for i = 1, #others do keys[count - #others + i] = by_rank[others[i]] end
    return keys, count
end
core.sorted_keys = sorted_keys

-- An order is a list of keys and each one's index. It keeps none of them alive.
local function order_of(keys, count)
    local index = setmetatable({}, WEAK_KEYS)
    for i = 1, count do index[keys[i]] = i end
    return { keys = setmetatable(keys, WEAK_VALUES), count = count, index = index, head = 1 }
end

-- Tells whether an order still lists, from its head on, every key of a table; and how many it has.
local function covers(order, object)
    local index, head, count = order.index, order.head, 0
    for key in next, object do
        if (index[key] or 0) < head then return false end
        count = count + 1
    end
    return true, count
end

local pairs_orders = setmetatable({}, WEAK_KEYS)

local function current_keys(object)
    local order = pairs_orders[object]
    if order then
        local complete, count = covers(order, object)
        if complete and count == order.count then return order.keys, count end
    end
    local keys, count = sorted_keys(object)
    -- Indexing pays only for a table that is traversed again.
    if count > SMALL then pairs_orders[object] = order == false and order_of(keys, count) end
    return keys, count
end

-- `next` cannot sort at each call, so it caches an order until the table has gained a key.
local next_orders = setmetatable({}, WEAK_KEYS)

local function rebuild_order(object, first)
    local keys, count = sorted_keys(object)
    for i = 2, first ~= nil and count or 0 do
        if rawequal(keys[i], first) then move(keys, 1, i - 1, 2)[1] = first end
    end
    next_orders[object] = order_of(keys, count)
    return next_orders[object]
end

local function next_in_order(order, object, from)
    local keys = order.keys
    for i = from, order.count do
        local value = rawget(object, keys[i])
        if value ~= nil then return keys[i], value, i end
    end
end

local function ordered_next(object, key)
    if type(object) ~= "table" then error("bad argument #1 to 'next' (table expected, got " .. type(object) .. ")", 2) end
    local order = next_orders[object]
    if key == nil then
        if next(object) == nil then return nil end
        local first, value, at
        if order then first, value, at = next_in_order(order, object, order.head) end
        if not at then
            order = rebuild_order(object)
            first, value, at = next_in_order(order, object, 1)
        end
        order.head, order.unverified = at, true
        return first, value
    end
    if not order then
        order = rebuild_order(object)
    elseif order.unverified and not covers(order, object) then
        -- A traversal has begun with a key from an outdated order. The others all come after it.
        order = rebuild_order(object, key)
    end
    order.unverified = false
    -- A key that is not listed was a traversal's first, and has been removed.
    local at = order.index[key] or 0
    local found, value = next_in_order(order, object, at + 1)
    if value == nil then return nil end
    return found, value
end
_G.next = ordered_next

local function is_list(object)
    local count = 0
    for key in next, object do
        count = count + 1
        if key ~= count then return false end
    end
    return true
end

function _G.pairs(object)
    local meta = getmetatable(object)
    local custom = meta and rawget(meta, "__pairs")
    if custom then
        local step, state, first = custom(object)
        return step, state, first
    end
    if type(object) ~= "table" then error("bad argument #1 to 'pairs' (table expected, got " .. type(object) .. ")", 2) end
    if is_list(object) then return next, object, nil end
    local keys, count = current_keys(object)
    local at, given = 0, nil
    return function(_, key)
        if key ~= given then -- It is being called by hand, as `next` may be.
            at = 0
            for i = 1, key ~= nil and count or 0 do
                if rawequal(keys[i], key) then at = i end
            end
        end
        while at < count do
            at = at + 1
            given = keys[at]
            local value
            if meta then value = rawget(object, given) else value = object[given] end
            if value ~= nil then return given, value end
        end
        return nil
    end, object, nil
end

local function address(value)
    if OBJECTS[type(value)] then return format("0x%08x", serials[numbered(value)]) end
    if type(value) ~= "string" then return "(null)" end
    local hash = 0
    for i = 1, #value do hash = hash * 31 + value:byte(i) & 0xffffffff end
    return format("0x%08x", hash)
end
core.address = address

local function to_text(...)
    local value = ...
    if not OBJECTS[type(value)] then return tostring(...) end
    local meta = getmetatable(value)
    if meta and rawget(meta, "__tostring") ~= nil then return tostring(value) end
    local name = meta and rawget(meta, "__name")
    return (type(name) == "string" and name or type(value)) .. ": " .. address(value)
end
_G.tostring, core.tostring = to_text, to_text

local pattern_kinds, cached = {}, 0

local function shows_address(pattern, ...)
    local kind = pattern_kinds[pattern]
    if not kind then
        if type(pattern) ~= "string" then return false end
        count_steps(10 * #pattern)
        kind = find(pattern, "%%%-?%d?%d?p") and "pointers" or find(pattern, "%%%-?%d?%d?%.?%d?%d?s") and "text" or "numbers"
        if cached == MAX_CACHED then pattern_kinds, cached = {}, 0 end
        pattern_kinds[pattern], cached = #pattern < 1000 and kind or nil, cached + 1
    end
    if kind ~= "text" then return kind == "pointers" end
    local values = { ... }
    for i = 1, select("#", ...) do
        if OBJECTS[type(values[i])] then return true end
    end
end

function _G.string.format(pattern, ...)
    if not shows_address(pattern, ...) then return format(pattern, ...) end
    local values, count, parts, from = { ... }, 0, {}, 1
    while true do
        local first, last, letter = find(pattern, "%%[-+ #%d.]*(.?)", from)
        if not first then break end
        if letter ~= "%" then count = count + 1 end
        if letter == "p" then
            values[count], letter = address(values[count]), "s"
        elseif letter == "s" and OBJECTS[type(values[count])] then
            values[count] = to_text(values[count])
        end
        parts[#parts + 1], from = sub(pattern, from, last - #letter) .. letter, last + 1
    end
    return format(table.concat(parts) .. sub(pattern, from), table.unpack(values, 1, select("#", ...)))
end
