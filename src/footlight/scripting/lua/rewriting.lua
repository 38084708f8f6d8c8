-- Lua has no hook for a table gaining a key, so `t[key] = value` is compiled as `t[KEY(key)] = value`.
-- That numbers objects in the order in which they become keys; see ordering.lua. Line numbers are kept.
local core = ...
local _ENV = core.globals

local find, sub, match, concat, load = string.find, string.sub, string.match, table.concat, core.load

local MAX_NAME = 200
local KEY, INDEX = "_footlight_key", "_footlight_index"
local PROLOGUE = "local " .. KEY .. ", " .. INDEX .. " = ... return function(...) "
core.hidden_upvalues = { _ENV = true, [KEY] = true, [INDEX] = true }

-- Most keys are small whole numbers, which `t[INDEX[i] or KEY(i)]` lets pass without a call.
local indices = {}
for i = 0, 1 << 13 do indices[i] = i end

-- Returns the last index of the string or comment that begins at an index, if one does.
local function literal_end(text, at, sign)
    if sign == '"' or sign == "'" then
        local stops = "[\\" .. sign .. "]"
        at = find(text, stops, at + 1)
        while sub(text, at, at) == "\\" do at = find(text, stops, at + 2) end
        return at
    end
    local comment = sub(text, at, at + 1) == "--"
    local level = match(text, "^%[(=*)%[", comment and at + 2 or at)
    if level then return find(text, "]" .. level .. "]", at, true) + #level + 1 end
    return comment and (find(text, "[\r\n]", at) or #text)
end

-- Whether the brackets that close at an index may be assigned to, and may hold an object.
local function may_add_object(text, open, close)
    local after = match(text, "^%s*(.?.?)", close + 1)
    if after == "==" or not (find(after, "^[=,]") or after == "--") then return false end
    local key = close - open < 100 and sub(text, open + 1, close - 1) or ""
    return not (find(key, "^%s*%d+%s*$") or find(key, '^%s*"[^"]*"%s*$') or find(key, "^%s*#?[%w_.]+%s*[-+]%s*%d+%s*$"))
end

local function rewrite(text)
    local parts, open, from, at = {}, {}, 1, 0
    while true do
        at = find(text, "[][\"'-]", at + 1)
        if not at then return concat(parts) .. sub(text, from) end
        local sign = sub(text, at, at)
        local last = literal_end(text, at, sign)
        if last then
            at = last
        elseif sign == "[" then
            parts[#parts + 1], from = sub(text, from, at), at + 1
            open[#open + 1] = { at = at, part = #parts }
        elseif sign == "]" then
            local bracket = table.remove(open)
            if may_add_object(text, bracket.at, at) then
                local name = match(text, "^%s*([%a_][%w_]*)%s*%]", bracket.at + 1)
                parts[bracket.part] = parts[bracket.part] .. (name and INDEX .. "[" .. name .. "] or " or "") .. KEY .. "("
                parts[#parts + 1], from = sub(text, from, at - 1) .. ")", at
            end
        end
    end
end

-- As Lua's `load` of a text.
function core.load_script(text, name, ...)
    local chunk, syntax_error = load(text, name, "t", ...)
    if not chunk then return nil, syntax_error end
    local new = rewrite(text)
    if #new == #text then return chunk end
    chunk, syntax_error = load(PROLOGUE .. new .. "\nend", name, "t", ...)
    if not chunk then return nil, syntax_error end
    return chunk(core.numbered, indices)
end

local function read_all(reader)
    local parts = {}
    for part in reader do
        if part == "" then break end
        parts[#parts + 1] = part
    end
    return concat(parts)
end

function _G.load(chunk, name, _, ...)
    if type(chunk) == "function" then
        local ok, text = core.rethrow_python(pcall(read_all, chunk))
        if not ok then return nil, text end
        chunk, name = text, name or "=(load)"
    end
    if type(chunk) ~= "string" then error("bad argument #1 to 'load' (string expected, got " .. type(chunk) .. ")", 2) end
    name = sub(name or chunk, 1, MAX_NAME)
    core.count_steps(100 * #chunk)
    -- The guard knows the engine's own code by its name, which ends at a zero byte.
    return core.load_script(chunk, match(name, "^[^\0]*") == core.OWN and "=(load)" or name, ...)
end
