-- Builds the API's classes from its description; see definitions.py for that table's shape.
local core, host, description = ...
local _ENV = core.globals

local setmetatable, getmetatable, rawget, rawset = core.setmetatable, getmetatable, rawget, rawset
local type, error, select, ipairs, pairs = type, error, select, ipairs, pairs
local format, gsub, concat = string.format, string.gsub, table.concat
local call, count_call = host.call, core.count_call

local classes, metatables, services, signals = {}, {}, {}, {}
local collected = {} -- Owned entities whose handles were collected.
local owning = {} -- By class, the metatable of handles that own their entities.
local owners = setmetatable({}, { __mode = "k" }) -- By script instance, the set of those that it made.

-- Unwraps the result of an engine call.
local function checked(ok, ...)
    count_call()
    if not ok then error((...), 0) end
    return ...
end
core.checked = checked

function core.suggest(word, choices, otherwise)
    return checked(true, host.suggest(string.sub(word, 1, 200), string.sub(choices, 1, 20000), otherwise))
end

local function append(list, value) list[#list + 1] = value end

-- Each type can test a value. `put` is the source of the flat values of `$`, and `get` that of a value
-- that is made from flat ones, each of which is a `$`.
local function is_number(value) return type(value) == "number" end
local types = {
    float = { fits = is_number, put = "$", get = "$" },
    int = { fits = is_number, put = "floor($)", get = "$" },
    bool = { fits = function(value) return type(value) == "boolean" end, put = "$", get = "$" },
    string = {
        fits = function(value) return type(value) == "string" or type(value) == "number" end,
        put = '$ .. ""',
        get = "$",
    },
    any = { fits = function() return true end, put = "(to_json($))", get = "$" },
}
types.Entity, types.double = types.int, types.float

local function is_handle(value)
    local meta = getmetatable(value)
    return type(meta) == "table" and rawget(meta, "handle") == true
end

local function entity_of(handle)
    if handle.scene ~= services.Scene then error("the handle belongs to a scene that has ended", 0) end
    return handle.entity
end

local function wrap(name, entity)
    return setmetatable({ scene = services.Scene, entity = entity, entityOwned = false }, metatables[name])
end

local function field_of(value, class, name, wanted)
    local part = value[name]
    if not types[wanted].fits(part) then error(format("%s.%s must be a %s", class, name, wanted), 0) end
    return part
end

local function type_of(class)
    local name, kind = class.name, class.kind
    if kind == "enum" then return types.int end
    if kind == "handle" or kind == "component" then
        return { fits = is_handle, put = "entity_of($)", get = format("wrap(%q, $)", name) }
    end
    local function fits(value) return getmetatable(value) == metatables[name] end
    return { fits = fits, class = class, get = kind == "service" and "services." .. name or nil }
end

-- Appends to `flat` the source of each flat value of an expression.
local function put_source(name, expression, flat)
    local of = types[name]
    if of.put then return append(flat, (gsub(of.put, "%$", expression))) end
    for _, field in ipairs(of.class.fields) do
        put_source(field[2], format("field_of(%s, %q, %q, %q)", expression, name, field[1], field[2]), flat)
    end
end

local function get_source(name)
    local of, fields = types[name], {}
    if of.get then return of.get end
    for i, field in ipairs(of.class.fields) do fields[i] = format("[%q] = %s", field[1], get_source(field[2])) end
    return format("setmetatable({ %s }, metatables.%s)", concat(fields, ", "), name)
end

-- Returns statements that return values of these types, made from the flat values of an expression.
local function return_source(names, expression)
    local values, flat = {}, {}
    for i, name in ipairs(names) do values[i] = get_source(name) end
    values = gsub(concat(values, ", "), "%$", function()
        append(flat, "f" .. #flat + 1)
        return flat[#flat]
    end)
    return format("local %s = %s return %s", flat[1] and concat(flat, ", ") or "_", expression, values)
end

local function matches(wanted, ...)
    local count = select("#", ...)
    while count > #wanted and select(count, ...) == nil do count = count - 1 end
    if count ~= #wanted then return false end
    for i = 1, count do
        if not types[wanted[i]].fits((select(i, ...))) then return false end
    end
    return true
end

local function overload_error(label, overloads, ...)
    local first, forms, given = overloads[1].static and 1 or 2, {}, {}
    if first == 2 and not types[overloads[1].takes[1]].fits((...)) then
        error(format("%s is a method: call it with a colon, as in object:%s(...)", label, overloads[1].name), 0)
    end
    for i, overload in ipairs(overloads) do forms[i] = "(" .. concat(overload.takes, ", ", first) .. ")" end
    for i = first, select("#", ...) do
        local value = select(i, ...)
        local meta = getmetatable(value)
        given[#given + 1] = type(meta) == "table" and rawget(meta, "__name") or type(value)
    end
    error(format("%s takes %s, not (%s)", label, concat(forms, " or "), concat(given, ", ")), 0)
end

-- Marshalling is compiled for each signature, since walking a description costs more than most calls.
local scope = {
    call = call, checked = checked, entity_of = entity_of, field_of = field_of, floor = math.floor, matches = matches,
    metatables = metatables, overload_error = overload_error, select = select, services = services,
    setmetatable = setmetatable, to_json = core.to_json, types = types, wrap = wrap,
}

local function compile(body, ...)
    return core.load("local label, overloads = ... return function(...) " .. body .. " end", core.OWN, "t", scope)(...)
end

-- `result` makes the statements that end it, from an overload and the source of its flat arguments.
local function compile_overloads(label, overloads, result)
    local lines = { 'local count = select("#", ...)' }
    for number, overload in ipairs(overloads) do
        local names, tests, flat = {}, { "count == " .. #overload.takes }, {}
        for i, name in ipairs(overload.takes) do
            names[i], tests[i + 1] = "a" .. i, format("types.%s.fits(a%d)", name, i)
            put_source(name, names[i], flat)
        end
        append(lines, format("local %s = ... if %s or count > %d and matches(overloads[%d].takes, ...) then %s end",
            names[1] and concat(names, ", ") or "_", concat(tests, " and "), #names, number, result(overload, flat)))
    end
    return compile(concat(lines, " ") .. " overload_error(label, overloads, ...)", label, overloads)
end

local function call_source(overload, flat)
    table.insert(flat, 1, overload.number)
    return return_source({ overload.gives }, format("checked(call(%s))", concat(flat, ", ")))
end

local function bind(label, overloads, result)
    local compiled
    return function(...)
        compiled = compiled or compile_overloads(label, overloads, result or call_source)
        return compiled(...)
    end
end

local function inherited(class, part)
    local members = {}
    for name, member in pairs(class.base and classes[class.base][part] or members) do members[name] = member end
    class[part] = members
    return members
end

local function build_members(class)
    local methods, getters, setters = inherited(class, "methods"), inherited(class, "getters"), inherited(class, "setters")
    local overloads = {}
    for _, overload in ipairs(class.functions) do
        local name, label = overload.name, class.name .. "." .. (overload.attribute or overload.name)
        overloads[name] = overloads[name] or {}
        append(overloads[name], overload)
        methods[name] = bind(class.name .. "." .. name, overloads[name])
        if overload.attribute then
            local access = bind(label, { overload })
            local static = overload.static and function(_, ...) return access(...) end
            ;(overload.gives and getters or setters)[overload.attribute] = static or access
        end
    end
    for _, signal in ipairs(class.signals) do
        local function event(owner) return core.event(signal.number, is_handle(owner) and entity_of(owner) or 0) end
        core.name_event(signal.number, class.name .. "." .. signal.name)
        signals[signal.number], getters[signal.name] = signal.takes, event
        setters[signal.name] = function(owner, action) event(owner):add("luaFunction", action) end
    end
    class.new, methods.new = methods.new, nil
end

local function names_of(members)
    local names = {}
    for name in pairs(members) do names[#names + 1] = name end
    return concat(names, " ")
end

local function build_metatable(class)
    local methods, getters, setters = class.methods, class.getters, class.setters
    local meta = { __name = class.name }
    function meta.__index(self, key)
        local method = methods[key]
        if method then return method end
        local getter = getters[key]
        if getter then return getter(self) end
        -- An unknown field is nil, but a misspelt key would then never match, in silence.
        if class.name == "Input" and type(key) == "string" and key:find("^%u+_") then
            local fix = host.suggest(key, names_of(class.constants), "none")
            if fix ~= "none" then error(format("Input has no '%s': %s", key, fix), 0) end
        end
    end
    function meta.__newindex(self, key, value)
        local setter = setters[key]
        if setter then return setter(self, value) end
        if getters[key] then error(format("%s.%s can only be read", class.name, core.tostring(key)), 0) end
        key = core.tostring(key)
        local fix = core.suggest(key, names_of(setters), "keep your own values in self")
        error(format("%s has no property '%s': %s", class.name, key, fix), 0)
    end
    return meta
end

local function own(handle, name)
    local instance = core.current()
    if instance then
        owners[instance] = owners[instance] or setmetatable({}, { __mode = "k" })
        owners[instance][handle] = true
    end
    core.pin(handle)
    return setmetatable(handle, owning[name])
end

local function build_handle(class, meta)
    local name = class.name
    meta.handle = true
    function meta.__eq(a, b) return rawget(a, "entity") == rawget(b, "entity") and is_handle(a) == is_handle(b) end
    function meta.__tostring(self) return format("%s(%s)", name, self.entity) end
    owning[name] = { __gc = function(self) if rawget(self, "entityOwned") then append(collected, self) end end }
    for key, value in pairs(meta) do owning[name][key] = value end
    return function(_, scene, ...)
        if scene ~= services.Scene then error(format("write %s(self.scene, entity) or %s(self.scene)", name, name), 0) end
        if select("#", ...) == 0 and class.new then
            return own({ scene = scene, entity = class.new(), entityOwned = true }, name)
        end
        local entity = math.tointeger((...))
        if not entity then error(format("%s needs an entity's id, not %s", name, type((...))), 0) end
        return setmetatable({ scene = scene, entity = entity, entityOwned = false }, meta)
    end
end

local function build_struct(class)
    local takes = {}
    for i, field in ipairs(class.fields) do takes[i] = field[2] end
    local new = class.new or bind(class.name, { { static = true, takes = takes } }, function(_, flat)
        return return_source({ class.name }, concat(flat, ", "))
    end)
    return function(_, ...) return new(...) end
end

for _, class in ipairs(description) do
    local name, kind = class.name, class.kind
    classes[name], types[name], metatables[name] = class, type_of(class), core.values[name]
    if kind == "enum" then
        _G[name] = class.constants
    elseif not _G[name] then
        build_members(class)
        local meta = build_metatable(class)
        metatables[name] = meta
        if kind == "static" then
            for key, method in pairs(class.methods) do class.constants[key] = method end
            _G[name] = setmetatable(class.constants, meta)
        elseif kind ~= "service" then
            _G[name] = setmetatable({}, { __call = kind == "struct" and build_struct(class) or build_handle(class, meta) })
        end
    end
end

NULL_ENTITY = 0
local Engine, System = Engine, System
rawset(System, "instance", function() return { quit = function() System.quit() end } end)
for _, class in pairs(classes) do
    if class.kind == "handle" then
        function class.methods.getEntity(self) return self.entity end
        function class.methods.getScene(self) return self.scene end
    end
end

-- A component's fields are its properties. Its methods, `entity` and `key` hide fields of those names.
local component = classes.Component.methods
local get_field, set_field = component.get, component.set
function metatables.Component.__index(self, name) return component[name] or get_field(self, name) end
function metatables.Component.__newindex(self, name, value) set_field(self, name, value) end
Component.findAll = component.findAll

-- Fast paths for position and rotation. On failure they fall back to the general call, which reports the error.
local V, place, locate, turn = core.values.Vector3, host.place, host.locate, host.turn
local general = classes.Object
local get_position, put_position = general.getters.position, general.setters.position
local set_position, set_rotation = general.methods.setPosition, general.methods.setRotation
local destroy, scene = classes.Scene.methods.destroyEntity, nil

local function fast_get(self)
    if self.scene == scene then
        local x, y, z = locate(self.entity)
        if x then return setmetatable({ x = x, y = y, z = z }, V) end
    end
    return get_position(self)
end

local function fast_put(self, v)
    if getmetatable(v) ~= V or self.scene ~= scene or place(self.entity, v.x, v.y, v.z) then put_position(self, v) end
end

local function fast_set(self, x, y, z)
    if not z or self.scene ~= scene or place(self.entity, x, y, z) then set_position(self, x, y, z) end
end

local function fast_turn(self, x, y, z)
    if not z or self.scene ~= scene or turn(self.entity, x, y, z) then set_rotation(self, x, y, z) end
end

for _, class in pairs(classes) do
    if class.getters and class.getters.position == get_position then
        class.getters.position, class.setters.position = fast_get, fast_put
        class.methods.setPosition, class.methods.setRotation = fast_set, fast_turn
    end
end

function core.begin()
    for name, class in pairs(classes) do
        if class.kind == "service" then services[name] = setmetatable({}, metatables[name]) end
    end
    scene = services.Scene
    core.scene = scene
    core.protect(core.resubscribe)
end

function core.tick(seconds) rawset(Engine, "deltatime", seconds) end

function core.destroy_collected()
    if not collected[1] then return end
    local handles = collected
    collected = {}
    for _, handle in ipairs(handles) do
        local entity = math.tointeger(rawget(handle, "entity"))
        if entity and rawequal(rawget(handle, "scene"), scene) then core.protect(destroy, scene, entity) end
    end
end

-- Gives a saved handle's values to a table.
function core.restore_handle(handle, name, entity, owned)
    core.debug.setmetatable(handle, nil)
    handle.scene, handle.entity, handle.entityOwned = scene, entity, owned or false
    if owned then own(handle, name) else setmetatable(handle, metatables[name]) end
end

-- Makes the handles that an instance has made give up their entities, which a saved game replaces.
function core.release_handles(instance, spared)
    for handle in pairs(owners[instance] or {}) do
        if not spared[handle] then rawset(handle, "entityOwned", false) end
    end
end

-- Returns the API's metatables and services, by name.
function core.api_objects()
    local objects = { ["class Event"] = core.Event }
    for name, meta in pairs(metatables) do objects["class " .. name] = meta end
    for name, service in pairs(services) do objects["service " .. name] = service end
    return objects
end

local unmarshal = {}
function core.arguments(number, ...)
    unmarshal[number] = unmarshal[number] or compile(return_source(signals[number], "..."))
    return unmarshal[number](...)
end

function core.engine_event(name)
    if name:sub(1, 2) == "on" and classes.Engine.getters[name] then return Engine[name] end
    local fix = core.suggest(name, names_of(classes.Engine.setters), "use RegisterEvent for other events")
    error(format("Engine has no event '%s': %s", name, fix), 0)
end

core.wrap, core.is_handle = wrap, is_handle
