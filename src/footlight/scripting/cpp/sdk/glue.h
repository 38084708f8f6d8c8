// How the runtime reaches a project's classes and their DPROPERTY members.
#pragma once

#include "doriax.h"

namespace doriax::detail {

struct Member {
    void (*read)(EntityObject* script, Slot* slots);
    bool (*write)(EntityObject* script, Slot* slots);  // False if a reference's target is not of its type.
};

struct ScriptClass {
    const char* name;
    EntityObject* (*create)(Entity entity);
    std::vector<Member> members;
};

const std::vector<ScriptClass>& script_classes();
std::vector<EntityObject*> scripts_on(Entity entity);
// The member is set to null when its target ends; a target that it `owns` ends with the script.
void link(EntityObject* script, void* member, EntityObject* target, bool owns);

template <class T>
EntityObject* create(Entity entity) {
    if constexpr (std::is_constructible_v<T, Scene*, Entity>) return new T(scene(), entity);
    return nullptr;
}

template <class P>
bool point(EntityObject* script, P*& member, Entity entity) {
    using Target = std::remove_const_t<P>;
    Target* target = nullptr;
    constexpr bool wrapper = std::is_same_v<typename Target::Wrapper, Target>;
    if constexpr (wrapper) {
        if (member && member->getEntity() == entity) return true;
        if (entity) target = new Target(scene(), entity);
    } else {
        for (EntityObject* other : scripts_on(entity))
            if (!target) target = dynamic_cast<Target*>(other);
    }
    link(script, &(member = target), target, wrapper);
    return target || !entity;
}

// An Animation is a plain value, so a property that points to one needs an object to own it.
struct OwnedAnimation : EntityObject {
    explicit OwnedAnimation(Entity id) : EntityObject(detail::scene(), id), value(id, "") {}
    Animation value;
};

inline bool point(EntityObject* script, Animation*& member, Entity entity) {
    if (member && member->entity == entity) return true;
    OwnedAnimation* target = entity ? new OwnedAnimation(entity) : nullptr;
    link(script, &(member = target ? &target->value : nullptr), target, true);
    return true;
}

template <class T, auto Field>
Member member() {
    using Value = std::remove_reference_t<decltype(std::declval<T&>().*Field)>;
    return {
        [](EntityObject* script, Slot* at) {
            Value& value = static_cast<T*>(script)->*Field;
            if constexpr (std::is_pointer_v<Value>) put(at, value ? value->getEntity() : 0);
            else put(at, value);
        },
        [](EntityObject* script, Slot* at) {
            Value& value = static_cast<T*>(script)->*Field;
            if constexpr (std::is_pointer_v<Value>) return point(script, value, Marshal<Entity>::get(at));
            else return value = Marshal<Value>::get(at), true;
        },
    };
}

}  // namespace doriax::detail
