-- The table library, in steps that the guard can stop wherever a length may be huge or come from `__len`.
local core, host = ...
local _ENV = core.globals

local insert, remove, move, sort, concat, unpack = table.insert, table.remove, table.move, table.sort, table.concat, table.unpack
local type, error, select, max, min, tointeger = type, error, select, math.max, math.min, math.tointeger
local getmetatable, count_steps, MAX_STEPS = core.debug.getmetatable, core.count_steps, host.max_steps

local MAX_QUICKSORT = 100 -- For longer lists, Lua picks pivots by the clock.
local RUN = 8

local function check_integer(number) return tointeger(number) or error("bad argument (integer expected)") end

local function length(list, name)
    if type(list) ~= "table" then error("bad argument #1 to '" .. name .. "' (table expected, got " .. type(list) .. ")") end
    return tointeger(#list) or error("object length is not an integer")
end

local function stepped_move(from, first, last, to, into)
    first, last, to = check_integer(first), check_integer(last), check_integer(to)
    local count = max(last + 1.0 - first, 0)
    if 10 * count < MAX_STEPS then
        count_steps(10 * count)
        return move(from, first, last, to, into)
    end
    into = into or from
    local backward = to > first and from == into
    for i = backward and last or first, backward and first or last, backward and -1 or 1 do into[to + i - first] = from[i] end
    return into
end
_G.table.move = stepped_move

function _G.table.insert(list, ...)
    local count = select("#", ...)
    if count == 1 then return insert(list, ...) end
    if count ~= 2 then error("wrong number of arguments to 'insert'") end
    local last, at, value = length(list, "insert"), check_integer((...)), select(2, ...)
    if at < 1 or at - 1 > last then error("bad argument #2 to 'insert' (position out of bounds)") end
    if at <= last then stepped_move(list, at, last, at + 1) end
    list[at] = value
end

function _G.table.remove(list, at)
    if at == nil then return remove(list) end
    local last = length(list, "remove")
    at = check_integer(at)
    if at ~= last and (at < 1 or at - 1 > last) then error("bad argument #2 to 'remove' (position out of bounds)") end
    local value = list[at]
    if at < last then stepped_move(list, at + 1, last, at) end
    list[max(at, last)] = nil
    return value
end

function _G.table.concat(list, between, first, last)
    if type(list) == "table" and getmetatable(list) then
        local copy = {}
        first, last = check_integer(first or 1), check_integer(last or length(list, "concat"))
        for i = first, last do
            copy[i] = list[i]
            if not copy[i] then break end
        end
        list = copy
    end
    local result = concat(list, between, first, last)
    count_steps(#result + 10 * min(#list, MAX_STEPS))
    return result
end

function _G.table.unpack(list, first, last)
    if last == nil and type(list) == "table" then last = #list end
    local count = (tointeger(last) or 0) - (tointeger(first) or 1)
    if count > 100 then count_steps(10 * min(count, MAX_STEPS)) end
    return unpack(list, first, last)
end

local function less(a, b) return a < b end

local function merge(from, into, first, middle, last, before)
    local left, right = first, middle + 1
    local a, b = from[left], from[right]
    for at = first, last do
        if left > middle or (right <= last and before(b, a)) then
            into[at], right = b, right + 1
            b = from[right]
        else
            into[at], left = a, left + 1
            a = from[left]
        end
    end
end

-- A bottom-up merge sort over runs that are sorted by insertion.
local function merge_sort(list, count, before)
    local from, into = {}, {}
    for i = 1, count do
        local value, at, first = list[i], i, i - (i - 1) % RUN
        while at > first and before(value, from[at - 1]) do from[at], at = from[at - 1], at - 1 end
        from[at] = value
    end
    local width = RUN
    while width < count do
        for first = 1, count, 2 * width do
            merge(from, into, first, min(first + width - 1, count), min(first + 2 * width - 1, count), before)
        end
        from, into, width = into, from, 2 * width
    end
    for i = 1, count do list[i] = from[i] end
end

function _G.table.sort(list, before)
    local count = length(list, "sort")
    if count <= MAX_QUICKSORT and not getmetatable(list) then
        count_steps(200 * count)
        return sort(list, before)
    end
    sort({ 1, 2 }, type(before) ~= "function" and before or nil) -- Checks its type.
    merge_sort(list, count, before or less)
end
