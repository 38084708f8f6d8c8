-- Saved games: the values that scripts hold, as a graph of numbered tables; saving.py has the file format.
-- A value is a scalar, { table = id }, { name = text }, { script = number }, { absent = true } or, for
-- what cannot be saved, { code = true }; that is { code = "running" } for a coroutine that has started.
local core, host = ...
local _ENV = core.globals

local debug, sorted_keys, numbered = core.debug, core.sorted_keys, core.numbered
local type, next, ipairs, rawget, rawset, rawequal = type, next, ipairs, rawget, rawset, rawequal
local getmetatable, find, status, EMPTY = debug.getmetatable, string.find, coroutine.status, {}

local CODE = { ["function"] = true, thread = true }
local builtin = {}
for name, value in next, _G do builtin[name] = value end

local function ordered(object)
    local keys, at = sorted_keys(object), 0
    return function()
        at = at + 1
        return keys[at], rawget(object, keys[at])
    end
end

-- Scripts are saved one by one but share tables, so this lasts until some script runs again.
local shared
function core.forget_saved() shared = nil end

local function defined_as(action, identifier)
    local info = debug.getinfo(action, "S")
    local line = core.source_line(info.source, info.linedefined)
    return not line or #identifier < 100 and find(line, identifier, 1, true)
end

-- Functions cannot be saved, so they are saved by name, as are tables that another scope saves.
local function add_name(names, name, value)
    names.values[name], names.names[value] = value, names.names[value] or name
end

local function name_functions(names, prefix, object, depth)
    for key, value in ordered(object) do
        if type(key) == "string" and type(value) == "function" and defined_as(value, key) then
            add_name(names, prefix .. key, value)
        elseif type(key) == "string" and type(value) == "table" and depth > 1 and value ~= _G and not core.number_of(value) then
            name_functions(names, prefix .. key .. ".", value, depth - 1)
        end
    end
end

local function new_names(outer)
    local function layer(part) return core.setmetatable({}, { __index = outer and outer[part] }) end
    return { values = layer("values"), names = layer("names") }
end

local function name_tables(names, prefix, object)
    for key, value in ordered(object) do
        if type(key) == "string" and type(value) == "table" and not core.number_of(value) and not core.is_handle(value) then
            add_name(names, prefix .. key, value)
        end
    end
end

local function name_code()
    local names = new_names()
    for name, value in ordered(core.api_objects()) do add_name(names, name, value) end
    name_tables(names, "global ", builtin)
    for module, _, value in core.modules() do
        if type(value) == "table" then
            add_name(names, "module " .. module, value)
            name_functions(names, "module " .. module .. ".", value, 2)
        end
    end
    name_functions(names, "global ", _G, 2)
    return names
end

local function name_globals()
    local names = new_names(name_code())
    name_tables(names, "global ", _G)
    for module, _, value in core.modules() do
        if type(value) == "table" then name_tables(names, "module " .. module .. ".", value) end
    end
    return names
end

local function context()
    shared = shared or { ids = {}, count = 0, tables = {}, claimed = {} }
    return shared
end

-- Returns the variables that some functions of a file share, and a function that sets one.
local function locals_of(file, roots)
    local values, places, seen = {}, {}, {}
    local function walk(action)
        if type(action) ~= "function" or seen[action] or debug.getinfo(action, "S").source ~= "@" .. file.name then return end
        seen[action] = true
        for index = 1, debug.getinfo(action, "u").nups do
            local identifier, value = debug.getupvalue(action, index)
            local id = debug.upvalueid(action, index)
            if not (core.hidden_upvalues[identifier] or seen[id]) then
                while places[identifier] do identifier = identifier .. "'" end
                seen[id], values[identifier], places[identifier] = true, value, { action, index }
                walk(value)
            end
        end
    end
    for _, root in ipairs(roots) do
        for _, value in ordered(root) do walk(value) end
    end
    return values, function(_, identifier, value)
        if places[identifier] then debug.setupvalue(places[identifier][1], places[identifier][2], value) end
    end
end

-- A scope is a table of variables. Those in `skip` are saved elsewhere, and those that still equal
-- `initial` are left out, so that an edited constant applies in old saves too.
local function scope(name, values, set, skip, initial)
    return { name = name, values = values, set = set, skip = skip or EMPTY, initial = initial or EMPTY }
end

local function instance_scopes(instance, prototype, declared)
    local file, skip = prototype.file, { scene = true, entity = true, __name = true }
    for _, name in ipairs(declared) do skip[name] = true end
    local locals, set = locals_of(file, { prototype.table, instance, core.actions_of(instance) })
    context().names = context().names or name_globals()
    local names = new_names(context().names)
    add_name(names, "file", prototype.table)
    name_functions(names, "file ", prototype.table, 2)
    name_functions(names, "local ", locals, 2)
    return names, {
        scope("locals", locals, set, nil, file.initial.locals),
        scope("file", prototype.table, rawset, { properties = true }, file.initial.fields),
        scope("self", instance, rawset, skip),
    }
end

local function global_scopes()
    local skip, scopes = {}, {}
    for name, value in next, builtin do skip[name] = rawequal(rawget(_G, name), value) end
    for module, file, value in core.modules() do
        if type(value) == "table" and file.initial then
            local locals, set = locals_of(file, { value })
            local first = #scopes + 1
            scopes[#scopes + 1] = scope("locals of " .. module, locals, set, nil, file.initial.locals)
            scopes[#scopes + 1] = scope("module " .. module, value, rawset, nil, file.initial.fields)
            for i = first, #scopes do scopes[i].module = "module " .. module end
        end
    end
    scopes[#scopes + 1] = scope("globals", _G, rawset, skip)
    return name_code(), scopes
end

local function is_scalar(value) return type(value) ~= "table" and not CODE[type(value)] end

local function has_started(value)
    if type(value) == "function" and debug.getinfo(value, "S").source == core.OWN then
        for index = 1, debug.getinfo(value, "u").nups do
            local identifier, thread = debug.getupvalue(value, index)
            if identifier == "thread" then return has_started(thread) end -- From `coroutine.wrap`.
        end
    end
    return type(value) == "thread" and (status(value) == "dead" or debug.getinfo(value, 0, "l") ~= nil)
end

local function save(names, scopes)
    local all, queue, queued, bytes = context(), {}, {}, 0

    local function encode(value)
        -- Lua shares repeated strings, but a file holds each use.
        bytes = bytes + (type(value) == "string" and #value or 0)
        if bytes > host.max_kilobytes << 10 then error("not enough memory", 0) end
        if value == nil then return { absent = true } end
        if is_scalar(value) then return value end
        if names.names[value] then return { name = names.names[value] } end
        if type(value) ~= "table" then return { code = has_started(value) and "running" or true } end
        if core.number_of(value) then return { script = core.number_of(value) } end
        if not all.ids[value] then all.count, all.ids[value] = all.count + 1, all.count + 1 end
        if not queued[value] then queued[value], queue[#queue + 1] = true, value end
        return { table = all.ids[value] }
    end

    local function add(entries, key, value)
        entries[#entries + 1] = encode(key)
        entries[#entries + 1] = encode(value)
    end

    local result = { scopes = {}, tables = {} }
    for i, part in ipairs(scopes) do
        local entries = { name = part.name }
        for key, value in ordered(part.values) do
            -- Outside an instance, a function under its own name is the file's code and not its state.
            local fixed = part.name ~= "self" and type(value) == "function" and type(key) == "string" and defined_as(value, key)
            fixed = fixed or part.name ~= "globals" and part.name ~= "self" and rawequal(value, names.values.file)
            if not (part.skip[key] or fixed or is_scalar(value) and rawequal(value, part.initial[key])) then add(entries, key, value) end
        end
        for key, value in ordered(part.initial) do
            if is_scalar(value) and rawget(part.values, key) == nil then add(entries, key, nil) end
        end
        result.scopes[i] = entries
    end
    for i, object in ipairs(queue) do
        local node, meta = { id = all.ids[object] }, getmetatable(object)
        if core.is_handle(object) then
            node.handle, node.owned = meta.__name, rawget(object, "entityOwned") and true
            node.entity = rawget(object, "scene") == core.scene and math.tointeger(rawget(object, "entity")) or 0
        else
            for key, value in ordered(object) do add(node, key, value) end
            if core.mode_of(object) then add(node, "__mode", core.mode_of(object)) end
            node.metatable = meta and encode(meta)
        end
        result.tables[i] = node
    end
    return result
end

-- Returns the names of the functions and coroutines that are lost.
local function load(names, scopes, saved)
    local all, queue, queued, lost = context(), {}, {}, {}

    local function reusable(object, node)
        if type(object) ~= "table" or all.claimed[object] or names.names[object] or core.number_of(object) then return false end
        return core.is_handle(object) == (node.handle ~= nil)
    end

    -- `current` is what the scripts have put in its place since they started again.
    local function decode(value, current)
        if type(value) ~= "table" then return value end
        if value.absent then return nil end
        if value.script then return core.instance(value.script) end
        if value.name and names.values[value.name] then return names.values[value.name] end
        if not value.table then return (value.name or CODE[type(current)]) and current or nil end
        local id = value.table
        if not all.tables[id] then
            all.tables[id] = reusable(current, saved.tables[id]) and current or {}
            all.claimed[all.tables[id]] = true
        end
        if not queued[id] then queued[id], queue[#queue + 1] = true, id end
        return all.tables[id]
    end

    local function fill(part, entries)
        local values, given = part.values, {}
        for i = 1, #entries, 2 do
            local key = numbered(decode(entries[i]))
            if key ~= nil and not part.skip[key] then
                given[key] = true
                local entry = entries[i + 1]
                local value = decode(entry, rawget(values, key))
                if type(entry) == "table" and (entry.code == "running" or value == nil and (entry.code or entry.name)) then
                    lost[#lost + 1] = type(key) == "string" and key or "an item of a table"
                end
                part.set(values, key, value)
            end
        end
        for key, value in ordered(values) do
            local kept = part.name ~= "self" and (CODE[type(value)] or part.name and rawequal(value, names.values.file))
            if not (given[key] or part.skip[key] or kept or part.initial[key] ~= nil and names.names[value]) then
                part.set(values, key, nil)
            end
        end
        for key, value in next, part.initial do
            if is_scalar(value) and not (given[key] or part.skip[key]) then part.set(values, key, value) end
        end
    end

    for _, part in ipairs(scopes) do fill(part, saved.scopes[part.name] or EMPTY) end
    for _, id in ipairs(queue) do
        local object, node = all.tables[id], saved.tables[id]
        if node.handle then
            core.restore_handle(object, node.handle, node.entity, node.owned)
        else
            fill(scope(nil, object, rawset), node)
            local meta = decode(node.metatable, getmetatable(object))
            debug.setmetatable(object, nil)
            node.metatable = type(meta) == "table" and meta
        end
    end
    -- Only now do the metatables have their `__mode` and `__gc`.
    for _, id in ipairs(queue) do
        local meta = saved.tables[id].metatable
        if meta then core.set_script_metatable(all.tables[id], meta) end
    end
    return lost
end

function core.save_instance(instance, prototype, declared)
    local result = save(instance_scopes(instance, prototype, declared))
    result.handlers = core.handlers_of(instance)
    return result
end

function core.load_instance(instance, prototype, declared, saved)
    local names, scopes = instance_scopes(instance, prototype, declared)
    core.release_handles(instance, context().claimed)
    local lost = load(names, scopes, saved)
    core.restore_handlers(instance, saved.handlers)
    return lost
end

function core.save_globals()
    local result = save(global_scopes())
    result.random = core.random_state()
    return result
end

function core.load_globals(saved)
    for _, module in ipairs(saved.modules) do builtin.require(module) end
    local names, scopes = global_scopes()
    local known = {}
    for _, part in ipairs(scopes) do
        if not part.module or saved.scopes[part.module] then
            known[#known + 1] = part
        else -- It was first required after the save.
            for key, value in next, part.initial do
                if is_scalar(value) then part.set(part.values, key, value) end
            end
        end
    end
    local lost = load(names, known, saved)
    if saved.random[1] then core.set_random_state(saved.random) end
    context().names = nil
    return lost
end
