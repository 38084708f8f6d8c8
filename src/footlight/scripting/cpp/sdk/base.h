// What the generated classes need: calls to the engine, events, and the bases of scripts.
#pragma once

#include <algorithm>
#include <cstdint>
#include <cstdio>
#include <functional>
#include <memory>
#include <string>
#include <tuple>
#include <type_traits>
#include <vector>

#include "values.h"

#define DORIAX_API
#define NULL_ENTITY 0
#define DPROPERTY(...) public:
#define SPROPERTY(...) public:

#define DORIAX_SELF std::remove_pointer_t<decltype(this)>
#define DORIAX_TAG(METHOD) (std::to_string(reinterpret_cast<std::uintptr_t>(this)) + "_" #METHOD)
#define REGISTER_EVENT(EVENT, METHOD) \
    (EVENT).template add<DORIAX_SELF, &DORIAX_SELF::METHOD>(DORIAX_TAG(METHOD), this)
#define UNREGISTER_EVENT(EVENT, METHOD) (EVENT).remove(DORIAX_TAG(METHOD))
#define REGISTER_ENGINE_EVENT(EVENT) REGISTER_EVENT(::doriax::Engine::EVENT, EVENT)
#define UNREGISTER_ENGINE_EVENT(EVENT) UNREGISTER_EVENT(::doriax::Engine::EVENT, EVENT)
#define REGISTER_COMPONENT_EVENT(COMPONENT, EVENT, METHOD) \
    REGISTER_EVENT(this->getScene()->template getComponent<COMPONENT>(this->getEntity()).EVENT, METHOD)
#define UNREGISTER_COMPONENT_EVENT(COMPONENT, EVENT, METHOD) \
    UNREGISTER_EVENT(COMPONENT(this->getEntity()).EVENT, METHOD)
#define REGISTER_UI_EVENT(EVENT, METHOD) REGISTER_COMPONENT_EVENT(::doriax::UIComponent, EVENT, METHOD)
#define UNREGISTER_UI_EVENT(EVENT, METHOD) UNREGISTER_COMPONENT_EVENT(::doriax::UIComponent, EVENT, METHOD)
#define REGISTER_BUTTON_EVENT(EVENT, METHOD) REGISTER_COMPONENT_EVENT(::doriax::ButtonComponent, EVENT, METHOD)
#define UNREGISTER_BUTTON_EVENT(EVENT, METHOD) UNREGISTER_COMPONENT_EVENT(::doriax::ButtonComponent, EVENT, METHOD)

namespace doriax {

using Entity = std::uint32_t;
class Scene;

namespace detail {

// The line of script that makes a call, at which the engine reports its faults.
class SourceLocation {
public:
    const char* file;
    int line;
    static SourceLocation now(const char* file = __builtin_FILE(), int line = __builtin_LINE()) { return SourceLocation(file, line); }

private:
    explicit SourceLocation(const char* file, int line) : file(file), line(line) {}
};
#define DORIAX_HERE ::doriax::detail::SourceLocation here = ::doriax::detail::SourceLocation::now()

struct Slot {
    double number;
    const char* text;
};

// The base of handles and scripts. Its subscriptions end when it is destroyed.
class EntityObject {
public:
    EntityObject(Scene* scene, Entity entity) : scene(scene), entity(entity) {}
    virtual ~EntityObject();
    Scene* getScene() const { return scene; }
    Entity getEntity() const { return entity; }
    bool subscribed_ = false;

protected:
    Scene* scene;
    Entity entity;
};

template <class T, class = void>
struct Marshal;  // `put` writes a value into slots and `get` reads one; both move the cursor on.

template <class T>
struct Marshal<T, std::enable_if_t<std::is_arithmetic_v<T> || std::is_enum_v<T>>> {
    static void put(Slot*& at, T value) { (at++)->number = double(value); }
    static T get(Slot*& at) { return std::is_floating_point_v<T> ? T((at++)->number) : T((long long)(at++)->number); }
};

template <>
struct Marshal<std::string> {
    static void put(Slot*& at, const std::string& value) { (at++)->text = value.c_str(); }
    static std::string get(Slot*& at) { return (at++)->text ? at[-1].text : ""; }
};

template <class T>
void put(Slot*& at, const T& value) { Marshal<T>::put(at, value); }

struct FromFields {};  // Marks the constructor that takes a struct's fields as they are.
constexpr int MAX_SLOTS = 24;
extern float deltatime;
Scene* scene();
// A call that fails is reported, and gives zeros.
void call(int function, Slot* slots, SourceLocation here);
std::string format(const char* text, ...);

template <class Result, class... Arguments>
Result invoke(int function, SourceLocation here, const Arguments&... arguments) {
    Slot slots[MAX_SLOTS] = {}, *at = slots;
    (put(at, arguments), ...);
    call(function, at = slots, here);
    if constexpr (!std::is_void_v<Result>) return Marshal<Result>::get(at);
}

// Fast path for transforms. On false the general call is made, which reports the error.
enum TransformPart { POSITION, ORIENTATION, SCALE, ANGLES };
bool read(Entity entity, TransformPart part, float* values);
bool write(Entity entity, TransformPart part, const float* values);

inline bool read(Entity entity, TransformPart part, Vector3& v) {
    float values[4];
    return read(entity, part, values) && (v = {values[0], values[1], values[2]}, true);
}
inline bool read(Entity entity, TransformPart part, Quaternion& q) {
    float values[4];
    return read(entity, part, values) && (q = {values[3], values[0], values[1], values[2]}, true);
}
inline bool write(Entity entity, TransformPart part, float x, float y, float z, float w = 0) {
    float values[] = {x, y, z, w};
    return write(entity, part, values);
}
inline bool write(Entity entity, TransformPart part, float all) { return write(entity, part, all, all, all); }
inline bool write(Entity entity, TransformPart part, const Vector3& v) { return write(entity, part, v.x, v.y, v.z); }
inline bool write(Entity entity, TransformPart part, const Quaternion& q) { return write(entity, part, q.x, q.y, q.z, q.w); }

// After the arguments comes a bool, which a handler that returns false clears.
using Callback = std::function<void(void** arguments)>;
using Decode = bool (*)(Slot* slots, void (*use)(void** arguments, void* context), void* context);

struct Channel {
    int signal;  // The engine's number for the event, or -1 for a script's own.
    Entity entity;
};
Channel own_channel();
void subscribe(Channel channel, const std::string& tag, Callback action, Decode decode, EntityObject* owner, SourceLocation here);
bool unsubscribe(Channel channel, const std::string* tag);  // With no tag, all.
void emit(Channel channel, void** arguments);

// Returns where an entity's component of a kind is kept; it is empty at first.
std::shared_ptr<void>& component_slot(Entity entity, int kind);
void report(SourceLocation here, const std::string& message);

class HandleBase : public EntityObject {
public:
    using EntityObject::EntityObject;
    HandleBase(const HandleBase& other) : EntityObject(other.scene, other.entity) {}
    HandleBase(HandleBase&& other) noexcept : EntityObject(other.scene, other.entity) { std::swap(owning_, other.owning_); }
    HandleBase& operator=(HandleBase other) noexcept {
        if (entity == other.entity && owning_) return *this;
        std::swap(scene, other.scene), std::swap(entity, other.entity), std::swap(owning_, other.owning_);
        return *this;
    }
    ~HandleBase() override {
        if (owning_) release();
    }

    bool isEntityOwned() const { return owning_; }
    void setEntityOwned(bool owned);
    template <class T> T& getComponent(DORIAX_HERE) const;
    template <class T> void addComponent(DORIAX_HERE);

private:
    void release();
    unsigned owning_ = 0;  // The number of the scene in which it took ownership.
};

}  // namespace detail

template <class Signature>
class FunctionSubscribe;

template <class Result, class... Arguments>
class FunctionSubscribe<Result(Arguments...)> {
    static_assert(std::is_void_v<Result> || std::is_same_v<Result, bool>, "an event returns void or bool");

public:
    FunctionSubscribe() : channel(detail::own_channel()) {}
    constexpr FunctionSubscribe(int signal, Entity entity) : channel{signal, entity}, decoder(decode) {}
    FunctionSubscribe(const FunctionSubscribe& other) : channel(other.decoder ? other.channel : detail::own_channel()), decoder(other.decoder) {}
    FunctionSubscribe& operator=(const FunctionSubscribe&) = delete;
    ~FunctionSubscribe() {
        if (!decoder) clear();
    }

    template <class T, auto Method>
    bool add(const std::string& tag, T* object, DORIAX_HERE) {
        detail::EntityObject* owner = nullptr;
        if constexpr (std::is_convertible_v<T*, detail::EntityObject*>) owner = object;
        return join(tag, [object](auto&... values) { return (object->*Method)(values...); }, owner, here);
    }
    template <class F>
    bool add(const std::string& tag, F function, DORIAX_HERE) { return join(tag, function, nullptr, here); }
    template <class F, class = std::enable_if_t<std::is_invocable_v<F, Arguments...>>>
    FunctionSubscribe& operator=(F function) { return add("cFunction", function), *this; }

    bool remove(const std::string& tag) { return detail::unsubscribe(channel, &tag); }
    void clear() { detail::unsubscribe(channel, nullptr); }
    Result call(Arguments... values) {
        bool allowed = true;
        void* arguments[] = {(void*)&values..., &allowed};
        detail::emit(channel, arguments);
        return Result(allowed);
    }

private:
    template <class F, std::size_t... I>
    static void apply(F& function, void** arguments, std::index_sequence<I...>) {
        auto run = [&] { return function(*static_cast<std::remove_reference_t<Arguments>*>(arguments[I])...); };
        if constexpr (std::is_void_v<Result>) run();
        else if (!run()) *static_cast<bool*>(arguments[sizeof...(I)]) = false;
    }

    template <class F>
    bool join(const std::string& tag, F function, detail::EntityObject* owner, detail::SourceLocation here) {
        auto action = [function](void** arguments) mutable {
            apply(function, arguments, std::index_sequence_for<Arguments...>());
        };
        return detail::subscribe(channel, tag, action, decoder, owner, here), true;
    }

    static bool decode([[maybe_unused]] detail::Slot* at, void (*use)(void**, void*), void* context) {
        std::tuple<Arguments...> values{detail::Marshal<Arguments>::get(at)...};
        bool allowed = true;
        std::apply([&](auto&... each) { void* arguments[] = {&each..., &allowed}; use(arguments, context); }, values);
        return allowed;
    }

    detail::Channel channel;
    detail::Decode decoder = nullptr;
};

// A script that is not its entity, such as a manager.
class ScriptBase : public detail::EntityObject {
public:
    using Wrapper = void;
    ScriptBase(Scene* scene, Entity entity) : EntityObject(scene, entity) {}
};

namespace detail {

// The part of Transform that scripts touch. The runtime synchronises it with the engine's.
struct TransformFields {
    Vector3 position;
    Quaternion rotation;
    Vector3 scale{1, 1, 1};
};
void mirror(Entity entity, TransformFields* placement);

}  // namespace detail
}  // namespace doriax
