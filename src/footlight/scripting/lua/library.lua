-- The guard cannot stop a call into C, so string functions that might be slow are done in Lua here.
local core, host = ...
local _ENV = core.globals
local find, match, gmatch, gsub, rep, sub = string.find, string.match, string.gmatch, string.gsub, string.rep, string.sub
local concat, unpack = table.concat, table.unpack
local type, error, max, tointeger = type, error, math.max, math.tointeger
local count_steps, MAX_STEPS = core.count_steps, host.max_steps

local MAX_CACHED = 500
local QUANTIFIERS = { ["*"] = true, ["+"] = true, ["-"] = true, ["?"] = true }

-- Returns where the set that opens at an index closes; the pattern's end if it never does.
local function set_end(pattern, at)
    at = at + (sub(pattern, at + 1, at + 1) == "^" and 2 or 1)
    repeat at = at + (sub(pattern, at, at) == "%" and 2 or 1) until at > #pattern or sub(pattern, at, at) == "]"
    return at
end

-- An item is a `mark`, an earlier `capture`, or a `test` that C can make without backtracking.
local function items_of(pattern)
    local items, at = {}, 1
    while at <= #pattern do
        local first, two, last, item = sub(pattern, at, at), sub(pattern, at, at + 1), at, {}
        if two == "()" then
            item.mark, last = two, at + 1
        elseif first == "(" or first == ")" or two == "$" then
            item.mark = first
        elseif find(two, "%%%d") then
            item.capture, last, item.scans = tointeger(sub(two, 2) + 0), at + 1, true
        elseif two == "%b" or two == "%f" then
            last = two == "%b" and at + 3 or set_end(pattern, at + 2)
            item.test, item.scans = "^" .. sub(pattern, at, last), two == "%b"
        else
            last = first == "[" and set_end(pattern, at) or first == "%" and at + 1 or at
            item.test = "^" .. (first == "$" and "%$" or sub(pattern, at, last))
            if QUANTIFIERS[sub(pattern, last + 1, last + 1)] then
                last = last + 1
                item.times, item.run = sub(pattern, last, last), item.test .. "*"
            end
        end
        items[#items + 1], at = item, last + 1
    end
    return items
end

-- Returns the length of the longest text that C matches within MAX_STEPS, however it backtracks.
local function safe_length(pattern)
    local steps, choices, pending = #pattern + 1.0, 1, 0
    for _, item in ipairs(items_of(pattern)) do
        -- A repetition at the very end never backtracks.
        if item.mark ~= ")" then choices, pending = choices + pending, 0 end
        if item.times == "?" then steps = steps * 2 elseif item.times then pending = 1 end
        if item.scans then choices = choices + 1 end
    end
    local length = (MAX_STEPS / steps) ^ (1 / choices)
    for i = 2, choices do length = length * i ^ (1 / choices) end
    return length - choices
end

local safe, cached = {}, 0

local function text_of(value) return type(value) == "number" and value .. "" or value end

-- Arguments of the wrong type count as fast, since C rejects them.
local function is_fast(text, pattern)
    local length = safe[pattern]
    if not length then
        if type(text_of(pattern)) ~= "string" then return true end
        if cached == MAX_CACHED then safe, cached = {}, 0 end
        length = safe_length(pattern .. "")
        safe[pattern], cached = length, cached + 1
    end
    if type(text) ~= "string" then text = text_of(text) end
    if type(text) ~= "string" then return true end
    if #text >= length then return false end
    count_steps(MAX_STEPS * #text / length)
    return true
end

-- Returns a function that matches at an index, giving the index after the match and the captures.
local function matcher(text, pattern)
    local items, starts, stops, count = items_of(pattern), {}, {}, 0

    local function past(test, at)
        local _, last = find(text, test, at)
        count_steps(((last or at) - at + 2) * #test)
        return last and last + 1
    end

    local function step(index, at)
        local item = items[index]
        if not item then return at end
        local mark, times = item.mark, item.times
        if mark == "$" then return at > #text and at end
        if mark == ")" then
            local open = count
            while open > 0 and stops[open] do open = open - 1 end
            if open == 0 then error("invalid pattern capture") end
            stops[open] = at
            local after = step(index + 1, at)
            if not after then stops[open] = false end
            return after
        elseif mark then
            count = count + 1
            starts[count], stops[count] = at, mark == "()"
            local after = step(index + 1, at)
            if not after then count = count - 1 end
            return after
        elseif item.capture then
            local number = item.capture
            if number > count or not stops[number] then error("invalid capture index in pattern") end
            local word = stops[number] ~= true and sub(text, starts[number], stops[number] - 1)
            count_steps(word and #word or 0)
            return word and sub(text, at, at + #word - 1) == word and step(index + 1, at + #word)
        elseif times == "-" then
            while at do
                local after = step(index + 1, at)
                if after then return after end
                at = past(item.test, at)
            end
            return false
        end
        local farthest = past((times == "*" or times == "+") and item.run or item.test, at)
        if not times then
            if not farthest and item.scans then count_steps(#text) end
            return farthest and step(index + 1, farthest)
        end
        for stop = farthest or at, times == "+" and at + 1 or at, -1 do
            local after = step(index + 1, stop)
            if after then return after end
        end
    end

    return function(at)
        count = 0
        local after = step(1, at)
        if not after then return end
        local captures = {}
        for i = 1, count do
            if not stops[i] then error("unfinished capture") end
            captures[i] = stops[i] == true and starts[i] or sub(text, starts[i], stops[i] - 1)
        end
        return after, captures
    end
end

local function check_integer(number, otherwise)
    return number == nil and otherwise or tointeger(number) or error("bad argument (integer expected)")
end

-- Iterates over each match's first and last index, its captures or else its text, and its captures.
local function matches(text, pattern, init, may_anchor)
    text, pattern, init = text .. "", pattern .. "", check_integer(init, 1)
    local anchored = may_anchor and sub(pattern, 1, 1) == "^"
    local try, at, ended = matcher(text, sub(pattern, anchored and 2 or 1)), max(init < 0 and #text + init + 1 or init, 1)
    local final = anchored and math.min(at, #text + 1) or #text + 1
    return function()
        for first = at, final do
            local after, captures = try(first)
            if after and after ~= ended then
                at, ended = after, after
                return first, after - 1, captures[1] and captures or { sub(text, first, after - 1) }, captures
            end
        end
    end
end

function _G.string.find(text, pattern, init, plain)
    if plain then
        local steps = type(text) == "string" and type(pattern) == "string" and #text * #pattern
        if not steps or steps < MAX_STEPS then
            count_steps(steps or 0)
            return find(text, pattern, init, true)
        end
    elseif is_fast(text, pattern) then
        return find(text, pattern, init)
    end
    if plain or not find(pattern, "[$^*+?.([%%-]") then pattern = gsub(pattern, "%p", "%%%0") end
    local first, last, _, captures = matches(text, pattern, init, true)()
    if not first then return nil end
    return first, last, unpack(captures)
end

function _G.string.match(text, pattern, init)
    if is_fast(text, pattern) then return match(text, pattern, init) end
    local first, _, values = matches(text, pattern, init, true)()
    if not first then return nil end
    return unpack(values)
end

function _G.string.gmatch(text, pattern, init)
    if is_fast(text, pattern) then return gmatch(text, pattern, init) end
    local next_match = matches(text, pattern, init, false)
    return function()
        local first, _, values = next_match()
        if first then return unpack(values) end
    end
end

local function replacement(with, found, values)
    if type(with) == "function" then return with(unpack(values)) end
    if type(with) == "table" then return with[values[1]] end
    return gsub(with, "%%(.?)", function(sign)
        return sign == "%" and sign or sign == "0" and found or find(sign, "%d") and values[sign + 0]
            or error("invalid use of '%' in replacement string")
    end)
end

function _G.string.gsub(text, pattern, with, most)
    if is_fast(text, pattern) then return gsub(text, pattern, with, most) end
    gsub("", "x", with, most) -- Checks their types.
    local next_match, parts, count, at = matches(text, pattern, 1, true), {}, 0, 1
    while count < check_integer(most, math.maxinteger) do
        local first, last, values = next_match()
        if not first then break end
        local found = sub(text, first, last)
        local new = text_of(replacement(with, found, values) or found)
        if type(new) ~= "string" then error("invalid replacement value (a " .. type(new) .. ")") end
        parts[2 * count + 1], parts[2 * count + 2], count, at = sub(text, at, first - 1), new, count + 1, last + 1
    end
    return concat(parts) .. sub(text, at), count
end

function _G.string.rep(text, times, between)
    if text == "" and (between or "") == "" and tointeger(times) then return "" end
    local result = rep(text, times, between)
    count_steps(#result)
    return result
end
