// A script's value as JSON, the form in which the engine takes an argument of any type.
#pragma once

#include <cstdlib>
#include <map>
#include <optional>

#include "base.h"

namespace doriax::detail {

template <class T, template <class...> class Template>
constexpr bool is_instance = false;
template <template <class...> class Template, class... Arguments>
constexpr bool is_instance<Template<Arguments...>, Template> = true;

struct Json {
    std::string text;

    Json(std::initializer_list<Json> items) : text(list(items)) {}

    template <class T>
    Json(const T& value) {
        if constexpr (std::is_same_v<T, std::nullopt_t> || std::is_null_pointer_v<T>) text = "null";
        else if constexpr (std::is_same_v<T, bool>) text = value ? "true" : "false";
        else if constexpr (std::is_integral_v<T>) text = std::to_string(value);
        else if constexpr (std::is_floating_point_v<T>) text = number(value);
        else if constexpr (std::is_convertible_v<T, std::string>) text = quote(value);
        else if constexpr (std::is_base_of_v<EntityObject, T>) text = std::to_string(value.getEntity());
        else if constexpr (std::is_pointer_v<T> || is_instance<T, std::optional>) text = value ? Json(*value).text : "null";
        else if constexpr (std::is_same_v<T, Vector2>) text = Json{value.x, value.y}.text;
        else if constexpr (std::is_same_v<T, Vector3>) text = Json{value.x, value.y, value.z}.text;
        else if constexpr (std::is_same_v<T, Vector4> || std::is_same_v<T, Quaternion>) text = Json{value.x, value.y, value.z, value.w}.text;
        else if constexpr (is_instance<T, std::map>) text = object(value);
        else text = list(value);
    }

private:
    // With the fewest digits that read back the same, so that 0.1f is saved as 0.1.
    template <class T>
    static std::string number(T value) {
        if (!std::isfinite(value)) return value > 0 ? "Infinity" : "NaN";
        std::string text;
        for (int digits = 5; digits <= 17; digits++)
            if (T(std::strtod((text = format("%.*e", digits, double(value))).c_str(), nullptr)) == value) break;
        return text;
    }

    static std::string quote(const std::string& value) {
        std::string text = "\"";
        for (unsigned char c : value) text += c < ' ' || c == '"' || c == '\\' ? format("\\u%04x", c) : std::string(1, c);
        return text + '"';
    }

    template <class T>
    static std::string list(const T& items) {
        std::string text;
        for (const typename T::value_type& item : items) text += (text.empty() ? "" : ",") + Json(item).text;
        return "[" + text + "]";
    }

    template <class T>
    static std::string object(const T& items) {
        std::string text;
        for (const auto& [name, item] : items) text += (text.empty() ? "" : ",") + quote(name) + ":" + Json(item).text;
        return "{" + text + "}";
    }
};

template <>
struct Marshal<Json> {
    static void put(Slot*& at, const Json& value) { Marshal<std::string>::put(at, value.text); }
};

}  // namespace doriax::detail
