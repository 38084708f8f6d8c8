-- Moving a file's table to new code in place, so that whoever holds the table sees the change.
-- A field or file local keeps its present value unless the edit changed the one it starts with.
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
            local word, value = debug.getupvalue(action, index)
            walk(value)
            if not core.hidden_upvalues[word] then visit(word, value, action, index) end
        end
    end
    for _, key in ipairs((core.sorted_keys(root))) do walk(rawget(root, key)) end
end

-- Equal for two starting values that are the same; code and filled tables never are.
local function mark(value)
    if value == nil then return NOTHING end
    if type(value) == "table" then return next(value) == nil and EMPTY or {} end
    return type(value) == "function" and {} or value
end

function core.remember(root, name)
    local fields, locals = {}, {}
    for key, value in next, root do fields[key] = mark(value) end
    each_local(root, name, function(word, value) locals[word] = mark(value) end)
    return { fields = fields, locals = locals }
end

function core.adopt(old, new, name, was, now)
    local present = {}
    each_local(old, name, function(word, value) present[word] = { value } end)
    each_local(new, name, function(word, value, action, index)
        if rawequal(value, new) then
            debug.setupvalue(action, index, old)
        elseif present[word] and was.locals[word] == now.locals[word] then
            debug.setupvalue(action, index, present[word][1])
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
