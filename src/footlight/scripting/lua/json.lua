-- Writes a script's value as JSON, the form in which the engine takes an argument of any type.
local core = ...
local _ENV = core.globals

local type, error, pairs, rawget, rawlen, getmetatable = type, error, pairs, rawget, rawlen, getmetatable
local format, gsub, byte, concat, math_type = string.format, string.gsub, string.byte, table.concat, math.type

local MAX_DEPTH, MAX_VALUES = 32, 100000
local written
local PARTS = {}
for name, parts in pairs({ Vector2 = 2, Vector3 = 3, Vector4 = 4, Quaternion = 4 }) do PARTS[core.values[name]] = parts end

local function escape(character) return format("\\u%04x", byte(character)) end

local function encode(value, depth)
    written = written + 1
    if written > MAX_VALUES then error("a field cannot take more than 100,000 values", 0) end
    local kind = type(value) == "number" and math_type(value) or type(value)
    if kind == "integer" then return format("%d", value) end
    if kind == "float" then return value - value == 0 and format("%.17e", value) or value > 0 and "Infinity" or "NaN" end
    if kind == "boolean" then return value and "true" or "false" end
    if kind == "nil" then return "null" end
    if kind == "string" then return '"' .. gsub(value, '[%c"\\]', escape) .. '"' end
    if kind ~= "table" then error(format("a field cannot hold a %s", kind), 0) end
    if depth > MAX_DEPTH then error("a field cannot hold a table that contains itself or nests so deep", 0) end
    if core.is_handle(value) or core.number_of(value) then return encode(rawget(value, "entity"), depth + 1) end

    local items, count = {}, PARTS[getmetatable(value) or false]
    if count then value = { value.x, value.y, value.z, value.w } end
    for i = 1, count or rawlen(value) do items[i] = encode(value[i], depth + 1) end
    if items[1] then return "[" .. concat(items, ",") .. "]" end
    for key, item in pairs(value) do
        if type(key) ~= "string" then error("a field's table must be a list, or have text for keys", 0) end
        items[#items + 1] = encode(key, depth) .. ":" .. encode(item, depth + 1)
    end
    return items[1] and "{" .. concat(items, ",") .. "}" or "[]"
end

function core.to_json(value)
    written = 0
    return encode(value, 1)
end
