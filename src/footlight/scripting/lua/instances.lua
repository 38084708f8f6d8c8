-- Running files, the instances made from them, and `require`. Returns what the engine calls.
local core, host = ...
local _ENV = core.globals

local setmetatable, getmetatable, rawget, rawset = core.setmetatable, getmetatable, rawget, rawset
local type, error, ipairs, format = type, error, ipairs, string.format
local loaded = package.loaded

local MAX_PROPERTIES = 1000
local MAX_DECLARED_BYTES = 1 << 18
local PARTS = { "x", "y", "z", "w" }
local files = {} -- By name: its text, its chunk, and the values with which its table began.
local instances, prototypes, needs_restart = {}, {}, setmetatable({}, { __mode = "k" })
local numbers = {} -- By instance.
local required = {} -- File names, by module name.
local api = {}

function core.needs_restart(instance) needs_restart[instance or needs_restart] = true end

function core.instance(number) return instances[number] end
function core.number_of(instance) return numbers[instance] end

-- Returns a line of a script's file, given as Lua names its chunk.
function core.source_line(source, line)
    local file = files[string.sub(source, 2)]
    if file and not file.lines then
        file.lines = {}
        for text in string.gmatch(file.text .. "\n", "([^\n]*)\n") do file.lines[#file.lines + 1] = text end
    end
    return file and file.lines[line]
end

-- Iterates over each required module's name, file and value.
function core.modules()
    local modules, at = {}, 0
    for _, module in ipairs((core.sorted_keys(required))) do modules[#modules + 1] = required[module] and module or nil end
    return function()
        at = at + 1
        return modules[at], files[required[modules[at]]], rawget(loaded, modules[at])
    end
end

-- Returns Lua's message if the text does not compile, in which case the old chunk stays.
function api.compile(name, text)
    local chunk, syntax_error = core.load_script(string.gsub(text, "^#", "--#"), "@" .. name)
    if chunk then files[name] = { name = name, text = text, chunk = chunk } end
    return syntax_error
end

local function execute(name, ...)
    local file = files[name]
    local result = file.chunk(...)
    if type(result) == "table" then file.initial = file.initial or core.snapshot(result, name) end
    return result
end

function require(module)
    if loaded[module] ~= nil then return loaded[module] end
    if type(module) ~= "string" then error("require needs a module's name, not " .. type(module), 0) end
    if required[module] == false then error(format("module '%s' requires itself", module), 0) end
    local name = core.checked(host.require(module))
    local _ <close> = setmetatable({}, { __close = function() required[module] = required[module] or nil end })
    local _ <close> = core.without_owner()
    required[module] = false
    local result = execute(name, module, name)
    if result ~= nil then loaded[module] = result elseif loaded[module] == nil then loaded[module] = true end
    required[module] = name
    return loaded[module]
end

local function plain(value)
    local kind = type(value)
    if kind == "nil" or kind == "boolean" or kind == "number" or kind == "string" then return value end
    return kind
end

-- Seven values for each declared property: name, label, type and up to four parts of its default.
local function declarations(prototype)
    local flat, bytes, list = { n = 0 }, 0, prototype.properties or {}
    if type(list) ~= "table" or #list > MAX_PROPERTIES or (#list == 0 and next(list)) then
        return false
    end
    for index, item in ipairs(list) do
        if index > MAX_PROPERTIES then return false end
        if type(item) ~= "table" then item = {} end
        local default, at = item.default, flat.n
        flat[at + 1], flat[at + 2], flat[at + 3] = plain(item.name), plain(item.displayName), plain(item.type)
        if type(default) ~= "table" then default = { default } end
        for i = 1, 4 do
            if default[i] == nil then flat[at + 3 + i] = plain(default[PARTS[i]]) else flat[at + 3 + i] = plain(default[i]) end
        end
        flat.n = at + 7
        for i = at + 1, flat.n do bytes = bytes + (type(flat[i]) == "string" and #flat[i] or 0) end
        if bytes > MAX_DECLARED_BYTES then return false end
    end
    return flat
end

local function run_entry(name)
    local prototype = execute(name)
    if type(prototype) ~= "table" then return { "no table" } end
    local flat = declarations(prototype)
    return { flat and "ok" or "properties", prototype, flat }
end

local function outcome(ok, result)
    if not ok then return "failed", nil end
    if result[1] ~= "ok" then return result[1], nil end
    return "ok", table.unpack(result[3], 1, result[3].n)
end

-- Returns "ok" and the declarations, or a word for what went wrong.
function api.create(number, name, class, entity)
    local instance = { __name = class, scene = core.scene, entity = entity }
    core.forget_saved()
    core.unsubscribe_all(instance, true)
    local ok, result = core.call_as(instance, run_entry, name)
    if ok and result[1] == "ok" then
        prototypes[number] = { table = result[2], file = files[name], entity = entity }
        instances[number], numbers[instance] = setmetatable(instance, { __index = result[2] }), number
    else
        core.unsubscribe_all(instance)
    end
    return outcome(ok, result)
end

local function start(instance)
    local init = instance.init
    if init ~= nil then init(instance) end
end

function api.start(number, seconds)
    local instance = instances[number]
    core.tick(seconds)
    core.forget_saved()
    needs_restart[instance] = nil
    if not core.call_as(instance, start, instance) then needs_restart[instance] = true end
    core.destroy_collected()
end

function api.suspend(number, suspended) core.suspended[instances[number]] = suspended or nil end

function api.stop(number)
    core.unsubscribe_all(instances[number])
    numbers[instances[number]] = nil
    instances[number], prototypes[number] = nil
end

function api.write(number, name, x, y, z, w)
    if y then x = setmetatable({ x = x, y = y, z = z, w = w }, core.values[w and "Vector4" or z and "Vector3" or "Vector2"]) end
    rawset(instances[number], name, x)
end

function api.read(number, name, parts)
    local value, flat = rawget(instances[number], name), {}
    if parts == 1 then return true, plain(value) end
    for i = 1, parts do
        local part = type(value) == "table" and rawget(value, PARTS[i])
        flat[i] = type(part) == "number" and part
    end
    return true, table.unpack(flat, 1, parts)
end

function api.copy(from, to, name) rawset(instances[to], name, rawget(instances[from], name)) end

function api.point(number, name, other, class, entity)
    rawset(instances[number], name, instances[other] or class and core.wrap(class, entity) or nil)
end

function api.entity(number) return prototypes[number].entity end

function api.target(number, name)
    local value = rawget(instances[number], name)
    return type(value) == "table" and math.tointeger(rawget(value, "entity")) or 0
end

function api.dispatch(frame, seconds, ...)
    core.tick(seconds)
    core.forget_timeouts()
    core.forget_saved()
    local refused = core.dispatch(...)
    core.collect_if_due(frame)
    core.destroy_collected()
    return refused
end

-- Runs an entry's file again and moves its prototype to the new code; returns as `create` does.
function api.renew(number, name)
    local instance, prototype, file = instances[number], prototypes[number], files[name]
    local before = core.text_of(rawget(prototype.table, "init"), name, prototype.file.text)
    local ok, result = core.call_as(instance, run_entry, name)
    if ok and result[1] == "ok" then
        if before ~= core.text_of(rawget(result[2], "init"), name, file.text) then needs_restart[instance] = true end
        core.patch_table(prototype.table, result[2], name, prototype.file.initial, file.initial)
        prototype.file = file
    end
    return outcome(ok, result)
end

local module_files = {}

function api.begin_reload()
    core.forget_timeouts()
    for module, name in pairs(required) do module_files[module] = module_files[module] or files[name] end
end

function api.renew_module(name)
    local whole = true
    for module in core.modules() do
        if required[module] == name then
            local ok, new = core.protect(execute, name, module, name)
            if ok and type(new) == "table" and type(rawget(loaded, module)) == "table" then
                core.patch_table(rawget(loaded, module), new, name, module_files[module].initial, files[name].initial)
            elseif ok and new ~= nil then
                rawset(loaded, module, new)
            end
            whole, module_files[module] = whole and ok, ok and files[name] or module_files[module]
        end
    end
    return whole
end

-- Tells whether `init` should run again, having changed or failed, and ends its old subscriptions.
function api.restarts(number)
    if not needs_restart[instances[number]] then return false end
    core.unsubscribe_all(instances[number], true)
    return true
end

function api.renew_handlers() core.protect(core.renew_handlers) end

-- The second pass frees what the finalisers of the first have let go.
function api.collect()
    core.forget_saved()
    core.collect_fully()
    core.collect_fully()
    core.destroy_collected()
end

-- Each of these returns false if it has failed.
local function guarded(instance, ...)
    local ok, result = core.call_as(instance, ...)
    return ok and result
end

function api.save(number, declared) return guarded(nil, core.save_instance, instances[number], prototypes[number], declared) end
function api.load(number, ...) return guarded(instances[number], core.load_instance, instances[number], prototypes[number], ...) end
function api.save_globals() return guarded(nil, core.save_globals) end
function api.load_globals(saved) return guarded(nil, core.load_globals, saved) end

function api.close() core.closed = true end
api.begin, api.drop_run, api.seed = core.begin, core.drop_run, _G.math.randomseed
return api
