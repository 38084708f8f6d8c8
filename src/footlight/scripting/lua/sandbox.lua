-- What scripts may reach, and the guard that stops those which run or grow without end.
local core, host = ...

local clock, collect, error, type, select = os.clock, collectgarbage, error, type, select
local getinfo, sethook, traceback = debug.getinfo, debug.sethook, debug.traceback
local create, resume, close, running = coroutine.create, coroutine.resume, coroutine.close, coroutine.running
local load, xpcall, pcall, tostring = load, xpcall, pcall, tostring
local getmetatable, setmetatable, concat = debug.getmetatable, setmetatable, table.concat
local gethook, min, ceil = debug.gethook, math.min, math.ceil
local format, byte = string.format, string.byte

-- The engine's own Lua has copies of the library, so a script's `type = "boss"` cannot break it.
local own = { _G = _G }
for name in ("error ipairs next pairs pcall rawequal rawget rawset select tostring type getmetatable"):gmatch("%S+") do
    own[name] = _G[name]
end
for _, name in ipairs { "math", "string", "table" } do
    own[name] = {}
    for key, value in pairs(_G[name]) do own[name][key] = value end
end
core.globals = setmetatable(own, { __index = _G, __newindex = _G })

local OWN = "=footlight"
local TICK = 4000 -- Instructions between two looks at the clock.
local TICK_KILOBYTES = 1 << 24 -- One instruction may go through all of memory, so more of it means fewer.
local MAX_FRAMES = 8
local REPEAT_SHARE = 0.001 -- Of the time limit, for a function that has just passed it.
local main = running()

-- `calls` numbers the outermost calls. While `tripped`, no instruction of a script can run.
local depth, calls, timed, since, tripped = 0, 0, 0, 0, nil
local ceiling, spent = host.max_kilobytes, 0
local runaways -- Or a loop on a thousand entities would take the full time on each.

local function trace(level)
    local frames = {}
    for at = level + 1, level + 200 do
        local frame = getinfo(at, "Sl")
        if not frame or #frames == MAX_FRAMES then break end
        if byte(frame.source) == 64 then frames[#frames + 1] = frame.source .. ":" .. frame.currentline end
    end
    return concat(frames, "\n")
end

-- Returns where the innermost function of a script's is defined.
local function culprit()
    for at = 2, 200 do
        local frame = getinfo(at, "S")
        if not frame then break end
        if byte(frame.source) == 64 then return frame.source .. ":" .. frame.linedefined end
    end
    return ""
end

function core.pardon() runaways = nil end

local function watch()
    if not tripped then
        if depth == 0 then return end
        local kilobytes = collect("count") or 0
        if timed ~= calls then timed, since = calls, clock() end
        local share = (clock() - since) / host.max_seconds
        local known = runaways and share > REPEAT_SHARE and runaways[culprit()]
        if known or share > 1 then
            tripped, runaways = known or { cause = "time", trace = trace(2) }, runaways or {}
            runaways[culprit()] = tripped
        elseif kilobytes > ceiling and core.collect_fully() and collect("count") > ceiling then
            -- What it holds may stay held, and the other scripts need room to go on.
            ceiling = collect("count") + host.max_kilobytes / 16
            tripped = { cause = "memory", trace = trace(2) }
        else
            local tick = min(TICK, TICK_KILOBYTES // (ceil(kilobytes) + 1))
            if tick ~= select(3, gethook()) then sethook(watch, "", tick) end
            return
        end
        sethook(main, watch, "", 1)
    end
    sethook(watch, "", 1)
    if getinfo(2, "S").source ~= OWN then error("the script was stopped", 0) end
end
sethook(watch, "", TICK)

-- Memory can grow a millionfold between two looks, so each cycle of the collector asks for one.
local function alarm()
    setmetatable({}, { __gc = function()
        if core.closed then return end
        if depth > 0 then sethook(watch, "", 1) end
        alarm()
    end })
end
alarm()

-- Counts work done in C, of which one instruction can ask for a great deal.
function core.spend(steps)
    spent = spent + steps
    if spent > host.max_steps / 10 then
        spent = 0
        watch()
    end
end

local function explain(fault)
    if tripped then return "" end
    local kind = type(fault)
    if kind == "userdata" then return fault end
    local named = kind == "string" or kind == "number" or (getmetatable(fault) or {}).__tostring
    return { text = named and tostring(fault) or format("(the error is a %s)", kind), trace = trace(2) }
end

-- Reports a failed call, and tells whether the guard stopped it.
local function failed(action, fault)
    local stop = tripped
    if stop and depth > 0 then return true end
    if stop then
        tripped = nil
        sethook(watch, "", TICK)
        sethook(main, watch, "", TICK)
    end
    local defined = type(action) == "function" and getinfo(action, "S")
    local home = defined and byte(defined.source) == 64 and defined.source .. ":" .. defined.linedefined
    if type(fault) ~= "table" then fault = { text = fault or "", trace = "" } end
    local cause = stop and stop.cause or fault.text == "not enough memory" and "memory" or "error"
    local frames = (stop or fault).trace
    host.fault(cause, fault.text, frames ~= "" and frames or home or "")
    return cause ~= "error"
end

-- Returns true and the first result; or else false and whether the guard stopped the call.
function core.protect(action, ...)
    if depth == 0 then calls = calls + 1 end
    depth = depth + 1
    local ok, result = xpcall(action, explain, ...)
    depth = depth - 1
    if ok and not tripped then return true, result end
    -- Only Python's own ways to end, such as Ctrl-C, arrive as objects. They go on to Python.
    if type(result) == "userdata" then error(result) end
    return false, failed(action, not ok and result or nil)
end

-- No script may catch or hold what Python raised.
local function passed(ok, ...)
    if not ok and type((...)) == "userdata" then error((...)) end
    return ok, ...
end

function _G.pcall(...) return passed(pcall(...)) end

-- A message handler that an error of the guard's set off would itself run unguarded.
function _G.xpcall(action, handler, ...)
    if type(handler) ~= "function" then error("bad argument #2 to 'xpcall' (function expected)", 2) end
    return passed(xpcall(action, function(fault)
        if tripped or type(fault) == "userdata" then return fault end
        return handler(fault)
    end, ...))
end

local stopped = setmetatable({}, { __mode = "k" })

local function guarded(action)
    local thread = create(action)
    sethook(thread, watch, "", TICK)
    return thread
end

local function resumed(thread, ...)
    if tripped then stopped[thread] = true end
    return passed(...)
end

local function unwrapped(thread, ok, ...)
    if ok then return ... end
    if not stopped[thread] then close(thread) end
    error((...), 0)
end

coroutine.create = guarded
function coroutine.resume(thread, ...) return resumed(thread, resume(thread, ...)) end

function coroutine.close(thread)
    if stopped[thread] then return false, "the script was stopped" end
    return passed(close(thread))
end

function coroutine.wrap(action)
    local thread = guarded(action)
    return function(...) return unwrapped(thread, resumed(thread, resume(thread, ...))) end
end

function core.protect_in_thread(...) resume(guarded(core.protect), ...) end

function _G.print(...)
    local words = { ... }
    for i = 1, select("#", ...) do words[i] = core.tostring(words[i]) end
    core.checked(host.print(concat(words, "\t")))
end

core.OWN, core.passed = OWN, passed
core.debug, core.setmetatable, core.collect, core.load = debug, setmetatable, collect, load
_G.debug = { traceback = traceback }
_G.os = { clock = os.clock, time = os.time, date = os.date, difftime = os.difftime }
_G.package = { loaded = {} }
for _, name in ipairs { "math", "string", "table", "utf8", "coroutine", "os" } do
    package.loaded[name] = _G[name]
end
_G.io, _G.python, _G.dofile, _G.loadfile, _G.require, _G.warn = nil
