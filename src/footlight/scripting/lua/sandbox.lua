-- The globals that scripts get, and the guard: a debug hook that enforces the time and memory limits.
local core, host = ...

local clock, time, collect, error, type, select = os.clock, os.time, collectgarbage, error, type, select
local getinfo, sethook, traceback = debug.getinfo, debug.sethook, debug.traceback
local create, resume, close, running = coroutine.create, coroutine.resume, coroutine.close, coroutine.running
local load, xpcall, pcall, tostring = load, xpcall, pcall, tostring
local getmetatable, setmetatable, concat = debug.getmetatable, setmetatable, table.concat
local gethook, min, ceil = debug.gethook, math.min, math.ceil
local format, byte = string.format, string.byte

-- The engine's own Lua has copies of the library, so a script's `type = "boss"` cannot break it.
local private = { _G = _G }
for name in ("error ipairs next pairs pcall rawequal rawget rawset select tostring type getmetatable"):gmatch("%S+") do
    private[name] = _G[name]
end
for _, name in ipairs { "math", "string", "table" } do
    private[name] = {}
    for key, value in pairs(_G[name]) do private[name][key] = value end
end
core.globals = setmetatable(private, { __index = _G, __newindex = _G })

local OWN = "=footlight"
local HOOK_INTERVAL = 4000 -- Instructions between two checks of the clock.
local HOOK_KILOBYTES = 1 << 24 -- One instruction may scan all of memory, so the interval shrinks as memory grows.
local CALLS_BETWEEN_CHECKS = 16
local MAX_FRAMES = 8
local RETRY_FRACTION = 0.001 -- Of the time limit, for a function that has just timed out.
local main = running()

-- `calls` numbers the outermost calls. While `abort` is set, no instruction of a script can run.
local depth, calls, timed_call, start_time, abort = 0, 0, 0, 0, nil
local memory_limit, steps_done = host.max_kilobytes, 0
local timed_out -- By function. Without it, an endless loop would use the full time limit on each entity.

local function trace(level)
    local frames = {}
    for at = level + 1, level + 200 do
        local frame = getinfo(at, "Sl")
        if not frame or #frames == MAX_FRAMES then break end
        if byte(frame.source) == 64 then frames[#frames + 1] = frame.source .. ":" .. frame.currentline end
    end
    return concat(frames, "\n")
end

-- Returns where the innermost script function is defined.
local function script_function()
    for at = 2, 200 do
        local frame = getinfo(at, "S")
        if not frame then break end
        if byte(frame.source) == 64 then return frame.source .. ":" .. frame.linedefined end
    end
    return ""
end

function core.forget_timeouts() timed_out = nil end

local function guard_hook()
    if not abort then
        if depth == 0 then return end
        local kilobytes = collect("count") or 0
        if timed_call ~= calls then timed_call, start_time = calls, clock() end
        local fraction = (clock() - start_time) / host.max_seconds
        local known = timed_out and fraction > RETRY_FRACTION and timed_out[script_function()]
        if known or fraction > 1 then
            abort, timed_out = known or { cause = "time", trace = trace(2) }, timed_out or {}
            timed_out[script_function()] = abort
        elseif kilobytes > memory_limit and core.collect_fully() and collect("count") > memory_limit then
            -- Its memory may never be freed, so leave headroom for the other scripts.
            memory_limit = collect("count") + host.max_kilobytes / 16
            abort = { cause = "memory", trace = trace(2) }
        else
            local interval = min(HOOK_INTERVAL, HOOK_KILOBYTES // (ceil(kilobytes) + 1))
            if interval ~= select(3, gethook()) then sethook(guard_hook, "", interval) end
            return
        end
        sethook(main, guard_hook, "", 1)
    end
    sethook(guard_hook, "", 1)
    if getinfo(2, "S").source ~= OWN then error("the script was stopped", 0) end
end
sethook(guard_hook, "", HOOK_INTERVAL)

-- Memory can grow a millionfold between two checks, so each garbage collection cycle triggers one.
local function watch_collector()
    setmetatable({}, { __gc = function()
        if core.closed then return end
        if depth > 0 then sethook(guard_hook, "", 1) end
        watch_collector()
    end })
end
watch_collector()

-- Counts work done in C, of which one instruction can ask for a great deal.
function core.count_steps(steps)
    steps_done = steps_done + steps
    if steps_done > host.max_steps / 10 then
        steps_done = 0
        guard_hook()
    end
end

-- Counts a call to the engine, which may have been slow. The processor's clock is slow to read too, and the calendar's is not.
local second, calls_done = 0, 0
function core.count_call()
    local now = time()
    calls_done = calls_done + 1
    if now ~= second or timed_out or calls_done == CALLS_BETWEEN_CHECKS then
        second, calls_done = now, 0
        guard_hook()
    end
end

local function message_handler(fault)
    if abort then return "" end
    local kind = type(fault)
    if kind == "userdata" then return fault end
    local named = kind == "string" or kind == "number" or (getmetatable(fault) or {}).__tostring
    return { text = named and tostring(fault) or format("(the error is a %s)", kind), trace = trace(2) }
end

-- Reports a failed call, and tells whether the guard stopped it.
local function report_failure(action, fault)
    local stop = abort
    if stop and depth > 0 then return true end
    if stop then
        abort = nil
        sethook(guard_hook, "", HOOK_INTERVAL)
        sethook(main, guard_hook, "", HOOK_INTERVAL)
    end
    local defined = type(action) == "function" and getinfo(action, "S")
    local definition = defined and byte(defined.source) == 64 and defined.source .. ":" .. defined.linedefined
    if type(fault) ~= "table" then fault = { text = fault or "", trace = "" } end
    local cause = stop and stop.cause or fault.text == "not enough memory" and "memory" or "error"
    local frames = (stop or fault).trace
    host.fault(cause, fault.text, frames ~= "" and frames or definition or "")
    return cause ~= "error"
end

-- Returns true and the first result; or else false and whether the guard stopped the call.
function core.protect(action, ...)
    if depth == 0 then calls = calls + 1 end
    depth = depth + 1
    local ok, result = xpcall(action, message_handler, ...)
    depth = depth - 1
    if ok and not abort then return true, result end
    -- Only exceptions that end Python, such as Ctrl-C, arrive as userdata. Pass them back to Python.
    if type(result) == "userdata" then error(result) end
    return false, report_failure(action, not ok and result or nil)
end

-- No script may catch or hold what Python raised.
local function rethrow_python(ok, ...)
    if not ok and type((...)) == "userdata" then error((...)) end
    return ok, ...
end

function _G.pcall(...) return rethrow_python(pcall(...)) end

-- A message handler called for the guard's own error would run with hooks off.
function _G.xpcall(action, handler, ...)
    if type(handler) ~= "function" then error("bad argument #2 to 'xpcall' (function expected)", 2) end
    return rethrow_python(xpcall(action, function(fault)
        if abort or type(fault) == "userdata" then return fault end
        return handler(fault)
    end, ...))
end

local stopped = setmetatable({}, { __mode = "k" })

local function guarded(action)
    local thread = create(action)
    sethook(thread, guard_hook, "", HOOK_INTERVAL)
    return thread
end

local function resumed(thread, ...)
    if abort then stopped[thread] = true end
    return rethrow_python(...)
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
    return rethrow_python(close(thread))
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

core.OWN, core.rethrow_python = OWN, rethrow_python
core.debug, core.setmetatable, core.collect, core.load = debug, setmetatable, collect, load
_G.debug = { traceback = traceback }
_G.os = { clock = os.clock, time = os.time, date = os.date, difftime = os.difftime }
_G.package = { loaded = {} }
for _, name in ipairs { "math", "string", "table", "utf8", "coroutine", "os" } do
    package.loaded[name] = _G[name]
end
_G.io, _G.python, _G.dofile, _G.loadfile, _G.require, _G.warn = nil
