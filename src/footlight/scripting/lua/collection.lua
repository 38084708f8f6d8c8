-- Deterministic garbage collection. The timing of Lua's collector varies from run to run, so no script
-- may observe it. Weak tables are cleared, and finalisers run, only in the full collections made here.
local core = ...
local _ENV = core.globals

local setmetatable, getmetatable, collect = core.setmetatable, core.debug.getmetatable, core.collect
local type, error, next, pcall, rawget, rawset = type, error, next, pcall, rawget, rawset

local PERIOD_FRAMES = 600
local SPARE_PINS = 1000

local modes = setmetatable({}, { __mode = "k" }) -- The `__mode` that was taken out of each metatable.
local unchecked = {} -- Metatables that may yet be given a `__mode` in this call.
local seen = setmetatable({}, { __mode = "k" })
local pinned, survivors = {}, 0 -- The objects that have finalisers.
local weak, collecting, due = false, false, nil

function core.pin(object) pinned[#pinned + 1] = object end

local function take_mode(meta)
    local mode = rawget(meta, "__mode")
    if mode == nil then return end
    modes[meta], weak = mode, true
    rawset(meta, "__mode", nil)
end

function core.mode_of(meta) return modes[meta] end

-- Returns false inside a finaliser, where Lua cannot collect.
function core.collect_fully()
    if collecting then return false end
    collecting = true
    local watched, count = setmetatable(pinned, { __mode = "v" }), #pinned
    pinned = {}
    for meta, mode in next, modes do rawset(meta, "__mode", mode) end
    collect()
    for meta in next, modes do rawset(meta, "__mode", nil) end
    for i = 1, count do pinned[#pinned + 1] = watched[i] end
    collecting, survivors = false, #pinned
    return true
end

-- Runs after each event.
function core.collect_if_due(frame)
    for i = #unchecked, 1, -1 do
        take_mode(unchecked[i])
        unchecked[i] = nil
    end
    due = due or frame + PERIOD_FRAMES
    if frame >= due or #pinned > 2 * survivors + SPARE_PINS then
        due = nil
        if weak or pinned[1] then core.collect_fully() end
    end
end

-- Lua runs `__gc` with hooks off, so a proxy is finalised, and calls it in a guarded thread.
local proxies = setmetatable({}, { __mode = "k" })
local Proxy = {}

function Proxy:__gc()
    local finalise = rawget(getmetatable(self.object) or Proxy, "__gc")
    proxies[self.object] = nil
    if finalise and finalise ~= Proxy.__gc and not core.closed then core.protect_in_thread(finalise, self.object) end
end

function _G.setmetatable(object, meta)
    if type(meta) ~= "table" then return setmetatable(object, meta) end
    take_mode(meta)
    if not seen[meta] then
        seen[meta] = true
        if #unchecked < SPARE_PINS then unchecked[#unchecked + 1] = meta end
    end
    local finalise = rawget(meta, "__gc")
    if finalise == nil then return setmetatable(object, meta) end
    rawset(meta, "__gc", nil)
    local ok, fault = pcall(setmetatable, object, meta)
    rawset(meta, "__gc", finalise)
    if not ok then error(fault, 2) end
    if not proxies[object] then
        proxies[object] = setmetatable({ object = object }, Proxy)
        core.pin(object)
    end
    return object
end
core.set_script_metatable = _G.setmetatable

function _G.collectgarbage(option, ...)
    core.count_steps(1024 * (collect("count") or 0))
    if option == "step" then
        collect(option, ...)
        return true -- Whether a cycle has really ended varies.
    elseif option ~= nil and option ~= "collect" then
        return collect(option, ...)
    end
    core.collect_fully()
    core.destroy_collected()
    return 0
end
