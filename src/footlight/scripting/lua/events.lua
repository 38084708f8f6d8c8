-- Tagged subscriptions. Consecutive handlers of an event form a run, which costs one call from the engine.
local core, host = ...
local _ENV = core.globals

local protect, setmetatable, getmetatable = core.protect, core.setmetatable, getmetatable
local type, error, pairs, next, rawget, format = type, error, pairs, next, rawget, string.format

local channels = {} -- By event and entity, then by tag.
local runs = {}
local owned = {} -- By script instance: the set of its subscriptions.
local persistent = {} -- Between two scenes, the subscriptions that no instance owns.
local serial = 0
local current -- The instance whose code is running, which owns what is added without one.
local ended = setmetatable({}, { __mode = "k" })
local suspended = setmetatable({}, { __mode = "k" }) -- The instances of disabled entities.
core.suspended = suspended

local function drop(subscription)
    local run, channel, owner = subscription.run, channels[subscription.key], subscription.owner
    subscription.action, subscription.target, subscription.owner = nil
    channel[subscription.tag] = nil
    if not next(channel) then channels[subscription.key] = nil end
    if owned[owner] then owned[owner][subscription] = nil end
    run.live = run.live - 1
    if run.live == 0 then
        runs[run.number] = nil
        host.leave(run.number)
    elseif run.live < #run.list // 2 then
        local list = {} -- A new one, so that a call in progress keeps its place.
        for _, other in ipairs(run.list) do list[#list + 1] = other.action and other end
        run.list = list
    end
end

local function oldest_first(set)
    local list = {}
    for _, subscription in pairs(set or list) do list[#list + 1] = subscription end
    table.sort(list, function(a, b) return a.serial < b.serial end)
    return list
end

local function key_of(event) return event.entity << 10 | event.number end

local Event = { __name = "Event" }
Event.__index, core.Event = Event, Event

function Event:remove(tag)
    local subscription = (channels[key_of(self)] or Event)[tag]
    if type(subscription) == "table" and subscription.run then drop(subscription) end
end

local function subscribe(event, tag, action, target, method)
    if getmetatable(event) ~= Event then error("an event is needed here, such as Engine.onUpdate", 0) end
    if tag == nil or type(tag) == "function" then error('a handler needs a tag: write event:add("tag", handler)', 0) end
    if type(action) ~= "function" then error("a handler must be a function, not " .. type(action), 0) end
    local owner = (owned[target] or ended[target]) and target or current
    if ended[owner] then return end
    event:remove(tag)
    local number = core.checked(host.join(event.number, event.entity))
    local run, key = runs[number] or { number = number, live = 0, list = {} }, key_of(event)
    serial = serial + 1
    local subscription = {
        action = action, target = target, method = method, owner = owner,
        key = key, tag = tag, run = run, event = event.number, serial = serial,
    }
    runs[number], run.live, run.list[#run.list + 1] = run, run.live + 1, subscription
    channels[key] = channels[key] or {}
    channels[key][tag] = subscription
    if owned[subscription.owner] then owned[subscription.owner][subscription] = subscription end
end

-- Tells whether any handler returned false.
local function call_range(list, first, last, ...)
    local outer, vetoed = current, false
    for i = first, last do
        local subscription = list[i]
        local action, target = subscription.action, subscription.target
        if action and not suspended[subscription.owner] then
            current = subscription.owner
            local ok, result
            if target then ok, result = protect(action, target, ...) else ok, result = protect(action, ...) end
            if ok then
                vetoed = vetoed or result == false
            elseif result and subscription.action then
                core.needs_restart(subscription.owner)
                drop(subscription)
            end
        end
    end
    current = outer
    return vetoed
end

local function class_of(subscription)
    local name = subscription.owner and rawget(subscription.owner, "__name")
    return type(name) == "string" and name or "Lua"
end

-- Calls them all, and adds up in `times` the seconds that each class takes.
local function call_timed(list, times, ...)
    local first, count, vetoed = 1, #list, false
    while first <= count do
        local class, last = class_of(list[first]), first
        while last < count and class_of(list[last + 1]) == class do last = last + 1 end
        local start = host.clock()
        vetoed = call_range(list, first, last, ...) or vetoed
        times[class], first = (times[class] or 0) + host.clock() - start, last + 1
    end
    return vetoed
end

local function subscriptions(event) return oldest_first(channels[key_of(event)]) end

function Event:add(tag, action) subscribe(self, tag, action) end
function Event:call(...)
    local list = subscriptions(self)
    call_range(list, 1, #list, ...)
end
function Event:clear() for _, subscription in ipairs(subscriptions(self)) do drop(subscription) end end

function core.event(number, entity) return setmetatable({ number = number, entity = entity }, Event) end

local function default_tag(target, method) return format("%s_%s_%s", target.__name, core.address(target), method) end

function RegisterEvent(target, event, method, tag)
    if type(target) ~= "table" or type(method) ~= "string" then
        error('write RegisterEvent(self, event, "method")', 0)
    end
    if type(target[method]) ~= "function" then
        local names = {}
        local class = (getmetatable(target) or {}).__index
        for name, value in next, type(class) == "table" and class or target do
            names[#names + 1] = type(value) == "function" and type(name) == "string" and name or nil
        end
        error(format("%s has no method '%s': %s", target.__name or "the table", method,
            core.suggest(method, table.concat(names, " "), "define it before it is registered")), 0)
    end
    subscribe(event, tag or default_tag(target, method), target[method], target, method)
end

function UnregisterEvent(target, event, method, tag) event:remove(tag or default_tag(target, method)) end

function RegisterEngineEvent(target, name, tag)
    if type(name) ~= "string" then error('write RegisterEngineEvent(self, "onUpdate")', 0) end
    RegisterEvent(target, core.engine_event(name), name, tag)
end

function UnregisterEngineEvent(target, name, tag) UnregisterEvent(target, core.engine_event(name), name, tag) end

function core.dispatch(times, number, ...)
    local list = runs[number] and runs[number].list
    if list and times then return call_timed(list, times, core.arguments(list[1].event, ...)) end
    return list and call_range(list, 1, #list, core.arguments(list[1].event, ...))
end

function core.drop_run(number)
    for _, subscription in ipairs(runs[number] and runs[number].list or {}) do
        if subscription.action then
            if not subscription.owner and subscription.key == subscription.event then
                persistent[#persistent + 1] = { subscription, subscription.action, subscription.target }
            end
            drop(subscription)
        end
    end
end

function core.resubscribe()
    table.sort(persistent, function(a, b) return a[1].serial < b[1].serial end)
    for _, kept in ipairs(persistent) do
        local old = kept[1]
        subscribe(core.event(old.event, 0), old.tag, kept[2], kept[3], old.method)
    end
    persistent = {}
end

-- Ends an instance's subscriptions; with `keep_alive`, it may make new ones.
function core.unsubscribe_all(instance, keep_alive)
    for _, subscription in ipairs(oldest_first(owned[instance])) do drop(subscription) end
    owned[instance], ended[instance] = keep_alive and {} or nil, not keep_alive or nil
end

-- Until the result is closed, what is subscribed belongs to no instance, as a module's does.
function core.without_owner()
    local outer = current
    current = nil
    return setmetatable({}, { __close = function() current = outer end })
end

function core.current() return current end

function core.call_as(instance, action, ...)
    local outer = current
    current = instance
    local ok, result = protect(action, ...)
    current = outer
    return ok, result
end

-- After a reload, a method that was registered by name is looked up again.
function core.renew_handlers()
    for _, key in ipairs((core.sorted_keys(channels))) do
        for _, subscription in ipairs(oldest_first(channels[key])) do
            local action = subscription.method and subscription.target[subscription.method]
            if type(action) == "function" then
                subscription.action = action
            elseif subscription.method then
                drop(subscription)
            end
        end
    end
end

local event_names, event_numbers = {}, {}
function core.name_event(number, name) event_names[number], event_numbers[name] = name, number end

function core.actions_of(instance)
    local actions = {}
    for i, subscription in ipairs(oldest_first(owned[instance])) do actions[i] = subscription.action end
    return actions
end

-- Returns a subscription as a saved game identifies it, by method or tag; nil if it has neither.
local function describe(instance, subscription)
    local tag, method = subscription.tag, rawequal(subscription.target, instance) and subscription.method or nil
    if type(tag) ~= "string" or subscription.method and not method then return end
    if method and tag == default_tag(instance, method) then tag = nil end
    return { event = event_names[subscription.event], entity = subscription.key >> 10, method = method, tag = tag }
end

local function signature(handler) return format("%s %d %s %s", handler.event, handler.entity, handler.method, handler.tag) end

function core.handlers_of(instance)
    local handlers = {}
    for _, subscription in ipairs(oldest_first(owned[instance])) do handlers[#handlers + 1] = describe(instance, subscription) end
    return handlers
end

-- Ends the subscriptions that had ended by the save, and registers the methods that had been.
function core.restore_handlers(instance, handlers)
    local missing = {}
    for _, handler in ipairs(handlers) do missing[signature(handler)] = true end
    for _, subscription in ipairs(oldest_first(owned[instance])) do
        local handler = describe(instance, subscription)
        if handler and missing[signature(handler)] then
            missing[signature(handler)] = nil
        elseif handler then
            drop(subscription)
        end
    end
    for _, handler in ipairs(handlers) do
        local number, method = event_numbers[handler.event], handler.method
        if missing[signature(handler)] and number and method and type(instance[method]) == "function" then
            subscribe(core.event(number, handler.entity), handler.tag or default_tag(instance, method), instance[method], instance, method)
        end
    end
end
