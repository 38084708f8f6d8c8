-- Vectors and rotations. They are plain Lua, so arithmetic never calls the engine.
local core = ...
local _ENV = core.globals

local setmetatable, getmetatable, type, error = core.setmetatable, getmetatable, type, error
local sqrt, sin, cos, acos, atan, rad, deg = math.sqrt, math.sin, math.cos, math.acos, math.atan, math.rad, math.deg
local format = string.format

-- The class is its values' metatable. A constant is made anew each time, as values can be changed.
local function class(name, construct, constants)
    local methods = { __name = name }
    methods.__index = methods
    core.values[name] = methods
    function methods:toString() return tostring(self) end
    _G[name] = setmetatable({}, {
        __call = construct,
        __index = function(_, key)
            local parts = constants[key]
            return parts and construct(nil, table.unpack(parts)) or methods[key]
        end,
    })
    return methods
end
core.values = {}

-- One source serves all sizes: `<a.# + b.#,>` is written out for each part, joined by the sign.
local VECTOR = [[
local class, constants, setmetatable, getmetatable, type, sqrt, format = ...
local V
V = class("NAME", function(_, <#,>)
    if y then return setmetatable({ <# = # + 0.0,> }, V) end
    if type(x) == "table" then return setmetatable({ <# = x.# or 0.0,> }, V) end
    x = (x or 0) + 0.0
    return setmetatable({ <# = x,> }, V)
end, constants)
function V.__add(a, b) return setmetatable({ <# = a.# + b.#,> }, V) end
function V.__sub(a, b) return setmetatable({ <# = a.# - b.#,> }, V) end
function V.__unm(a) return setmetatable({ <# = -a.#,> }, V) end
function V.__eq(a, b) return getmetatable(a) == getmetatable(b) and <a.# == b.#&> end
function V.__mul(a, b)
    if type(b) == "number" then return setmetatable({ <# = a.# * b,> }, V) end
    if type(a) == "number" then return setmetatable({ <# = a * b.#,> }, V) end
    return setmetatable({ <# = a.# * b.#,> }, V)
end
function V.__div(a, b)
    if type(b) == "number" then return setmetatable({ <# = a.# / b,> }, V) end
    return setmetatable({ <# = a.# / b.#,> }, V)
end
function V.__tostring(a) return format("NAME(<%f,>)", <a.#,>) end
function V.dotProduct(a, b) return <a.# * b.#+> end
function V.squaredLength(a) return <a.# * a.#+> end
function V.length(a) return sqrt(<a.# * a.#+>) end
function V.squaredDistance(a, b) return <(a.# - b.#) ^ 2+> end
function V.distance(a, b) return sqrt(<(a.# - b.#) ^ 2+>) end
function V.normalize(a)
    local length = sqrt(<a.# * a.#+>)
    if length ~= 0 then <a.#,> = <a.# / length,> end
    return a
end
function V.normalized(a) return V.normalize(setmetatable({ <# = a.#,> }, V)) end
]]
local JOINTS = { [","] = ", ", ["+"] = " + ", ["&"] = " and " }

for size = 2, 4 do
    local parts, constants = { table.unpack({ "x", "y", "z", "w" }, 1, size) }, { ZERO = { 0 }, UNIT_SCALE = { 1 } }
    for i, part in ipairs(parts) do
        local unit = { 0, 0, 0, 0 }
        unit[i], constants["UNIT_" .. part:upper()] = 1, unit
    end
    local source = VECTOR:gsub("NAME", "Vector" .. size):gsub("<(.-)([,+&])>", function(term, sign)
        local terms = {}
        for i, part in ipairs(parts) do terms[i] = term:gsub("#", part) end
        return table.concat(terms, JOINTS[sign])
    end)
    core.load(source, "=math")(class, constants, setmetatable, getmetatable, type, sqrt, format)
end

local Vector3, V = Vector3, core.values.Vector3

function V.crossProduct(a, b)
    return setmetatable({ x = a.y * b.z - a.z * b.y, y = a.z * b.x - a.x * b.z, z = a.x * b.y - a.y * b.x }, V)
end

function V.reflect(a, normal) return a - normal * (2 * V.dotProduct(a, normal)) end

local Q
local function rotation(w, x, y, z) return setmetatable({ w = w, x = x, y = y, z = z }, Q) end

local function about(angle, x, y, z)
    local half = rad(angle) / 2
    local sine = sin(half)
    return rotation(cos(half), x * sine, y * sine, z * sine)
end

local ZYX = 5
local ORDERS = { [0] = { 1, 2, 3 }, { 1, 3, 2 }, { 2, 1, 3 }, { 2, 3, 1 }, { 3, 1, 2 }, { 3, 2, 1 } }
local function axes(order) return ORDERS[order or ZYX] or error("the order must be a RotationOrder", 0) end

local function euler(x, y, z, order)
    local turns, at = { about(x, 1, 0, 0), about(y, 0, 1, 0), about(z, 0, 0, 1) }, axes(order)
    return turns[at[1]] * (turns[at[2]] * turns[at[3]])
end

Q = class("Quaternion", function(_, a, b, c, d)
    if d then return rotation(a + 0.0, b + 0.0, c + 0.0, d + 0.0) end
    if c then return euler(a, b, c) end
    if b then return about(a, b.x, b.y, b.z) end
    return a and rotation(a.w, a.x, a.y, a.z) or rotation(1.0, 0.0, 0.0, 0.0)
end, { IDENTITY = {} })

local function become(q, new)
    q.w, q.x, q.y, q.z = new.w, new.x, new.y, new.z
    return q
end

function Q.__mul(a, b)
    if type(a) == "number" then a, b = b, a end
    if type(b) == "number" then return rotation(a.w * b, a.x * b, a.y * b, a.z * b) end
    if getmetatable(b) == V then
        local twice = V.crossProduct(a, b) * 2
        return b + twice * a.w + V.crossProduct(a, twice)
    end
    return rotation(
        a.w * b.w - a.x * b.x - a.y * b.y - a.z * b.z, a.w * b.x + a.x * b.w + a.y * b.z - a.z * b.y,
        a.w * b.y + a.y * b.w + a.z * b.x - a.x * b.z, a.w * b.z + a.z * b.w + a.x * b.y - a.y * b.x)
end

function Q.__add(a, b) return rotation(a.w + b.w, a.x + b.x, a.y + b.y, a.z + b.z) end
function Q.__sub(a, b) return a + b * -1 end
function Q.__unm(a) return a * -1 end
function Q.__eq(a, b) return getmetatable(a) == getmetatable(b) and a.w == b.w and a.x == b.x and a.y == b.y and a.z == b.z end
function Q.__tostring(a) return format("Quaternion(%f, %f, %f, %f)", a.w, a.x, a.y, a.z) end
function Q.dot(a, b) return a.w * b.w + a.x * b.x + a.y * b.y + a.z * b.z end
function Q.normalized(a) return a * (1 / sqrt(Q.dot(a, a))) end
function Q.normalize(a) return become(a, Q.normalized(a)) end
function Q.inverse(a) return rotation(a.w, -a.x, -a.y, -a.z) * (1 / Q.dot(a, a)) end
function Q.xAxis(a) return a * Vector3(1, 0, 0) end
function Q.yAxis(a) return a * Vector3(0, 1, 0) end
function Q.zAxis(a) return a * Vector3(0, 0, 1) end
function Q.fromEulerAngles(q, x, y, z, order) become(q, euler(x, y, z, order)) end
function Q.fromAngleAxis(q, angle, axis) become(q, about(angle, axis.x, axis.y, axis.z)) end

function Q.getEulerAngles(q, order)
    local i, j, k = table.unpack(axes(order))
    local columns, names, angles = { Q.xAxis(q), Q.yAxis(q), Q.zAxis(q) }, { "x", "y", "z" }, {}
    local function m(row, column) return columns[column][names[row]] end
    local sign = j % 3 == (i + 1) % 3 and 1 or -1
    local cosine = sqrt(m(i, i) ^ 2 + m(i, j) ^ 2)
    angles[j] = atan(sign * m(i, k), cosine)
    if cosine > 1e-6 then
        angles[i], angles[k] = atan(-sign * m(j, k), m(k, k)), atan(-sign * m(i, j), m(i, i))
    else
        angles[i], angles[k] = atan(sign * m(k, j), m(j, j)), 0
    end
    return Vector3(deg(angles[1]), deg(angles[2]), deg(angles[3]))
end

function Q.slerp(t, a, b)
    local cosine = Q.dot(a, b)
    if cosine < 0 then b, cosine = -b, -cosine end
    if cosine > 0.9995 then return Q.normalized(a * (1 - t) + b * t) end
    local angle = acos(cosine)
    return (a * sin((1 - t) * angle) + b * sin(t * angle)) * (1 / sin(angle))
end

local function same(angle) return angle + 0.0 end
Angle = {
    radToDefault = deg, radToDeg = deg, defaultToRad = rad, degToRad = rad,
    degToDefault = same, defaultToDeg = same,
}
