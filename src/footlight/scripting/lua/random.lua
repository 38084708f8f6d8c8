-- Lua's own generator, xoshiro256**, written in Lua so that its state can be saved.
local core, host = ...
local _ENV = core.globals

local select, error, tointeger, ult, randomseed = select, error, math.tointeger, math.ult, math.randomseed
local a, b, c, d = 0, 0, 0, 0

local function next_bits()
    local bits, shifted = b * 5, b << 17
    c, d = c ~ a, d ~ b
    a, b, c, d = a ~ d, b ~ c, c ~ shifted, d << 45 | d >> 19
    return (bits << 7 | bits >> 57) * 9
end

function core.random_state() return { a, b, c, d } end

function core.set_random_state(words) a, b, c, d = words[1], words[2], words[3], words[4] end

local function argument_error(index, cause) error("bad argument #" .. index .. " to 'random' (" .. cause .. ")") end

local function check_integer(index, number)
    return tointeger(number) or argument_error(index, tonumber(number) and "number has no integer representation"
        or "number expected, got " .. type(number))
end

function _G.math.random(...)
    local bits, count = next_bits(), select("#", ...)
    if count == 0 then return (bits >> 11) * 0x1p-53 end
    if count > 2 then error("wrong number of arguments to 'random'") end
    local low, high = ...
    if count == 1 then low, high = 1, check_integer(1, low) else low, high = check_integer(1, low), check_integer(2, high) end
    if count == 1 and high == 0 then return bits end
    if low > high then argument_error(count, "interval is empty") end
    local span, mask = high - low, high - low
    mask = mask | mask >> 1
    mask = mask | mask >> 2
    mask = mask | mask >> 4
    mask = mask | mask >> 8
    mask = mask | mask >> 16
    mask = mask | mask >> 32
    while ult(span, bits & mask) do bits = next_bits() end
    return low + (bits & mask)
end

-- `math.randomseed(os.time())` asks only for a new game each run, which the engine's seed gives too.
local function seeds_by_clock()
    local caller = core.debug.getinfo(3, "Sl")
    local line = caller and core.source_line(caller.source, caller.currentline)
    return line and string.find(line, "randomseed%s*%(%s*os%.%a+%s*%(%s*%)")
end

function _G.math.randomseed(...)
    local first, second
    if select("#", ...) == 0 or seeds_by_clock() then first, second = randomseed(host.seed()) else first, second = randomseed(...) end
    a, b, c, d = first, 0xff, second, 0
    for _ = 1, 16 do next_bits() end
    return first, second
end
