-- Hot reloading: patches a file's table in place, so that every reference to it sees the new code.
-- A field or file local keeps its current value unless the edit changed its initial value.
local core = ...
local _ENV = core.globals

local debug, type, next, rawget, rawset, rawequal = core.debug, type, next, rawget, rawset, rawequal
local NOTHING, EMPTY = {}, {}

-- Calls `visit(name, value, function, index)` for the locals that a table's functions share.
local function each_local(root, name, visit)
    local seen = {}
    local function walk(action)
        if type(action) ~= "function" or seen[action] or debug.getinfo(action, "S").source ~= "@" .. name then return end
        seen[action] = true
        for index = 1, debug.getinfo(action, "u").nups do
            local local_name, value = debug.getupvalue(action, index)
            walk(value)
            if not core.hidden_upvalues[local_name] then visit(local_name, value, action, index) end
        end
    end
    for _, key in ipairs((core.sorted_keys(root))) do walk(rawget(root, key)) end
end

-- Equal for two equal initial values. Functions and non-empty tables never compare equal.
local function fingerprint(value)
    if value == nil then return NOTHING end
    if type(value) == "table" then return next(value) == nil and EMPTY or {} end
    return type(value) == "function" and {} or value
end

function core.snapshot(root, name)
    local fields, locals = {}, {}
    for key, value in next, root do fields[key] = fingerprint(value) end
    each_local(root, name, function(local_name, value) locals[local_name] = fingerprint(value) end)
    return { fields = fields, locals = locals }
end

function core.patch_table(old, new, name, was, now)
    local present = {}
    each_local(old, name, function(local_name, value) present[local_name] = { value } end)
    each_local(new, name, function(local_name, value, action, index)
        if rawequal(value, new) then
            debug.setupvalue(action, index, old)
        elseif present[local_name] and was.locals[local_name] == now.locals[local_name] then
            debug.setupvalue(action, index, present[local_name][1])
        end
    end)
    for key in next, was.fields do
        if rawget(new, key) == nil then rawset(old, key, nil) end
    end
    for key, value in next, new do
        if was.fields[key] ~= now.fields[key] then rawset(old, key, rawequal(value, new) and old or value) end
    end
    debug.setmetatable(old, debug.getmetatable(new))
end

-- Returns the lines of a function that is defined in a file, whose text is given.
function core.text_of(action, name, text)
    local defined, lines, number = type(action) == "function" and debug.getinfo(action, "S"), {}, 0
    if not defined or defined.source ~= "@" .. name then return "" end
    for line in string.gmatch(text, "[^\n]*") do
        number = number + 1
        if number > defined.lastlinedefined then break end
        if number >= defined.linedefined then lines[#lines + 1] = line end
    end
    return table.concat(lines, "\n")
end
