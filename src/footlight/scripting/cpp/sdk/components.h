// Access to components. It is included after the generated classes, which it needs.
#pragma once

namespace doriax {

enum class ScriptType { CPP, LUA, SUBCLASS = CPP, SCRIPT_CLASS = CPP, SCRIPT_LUA = LUA };

struct ScriptEntry {
    std::string className;
    bool enabled;
    void* instance;
    ScriptType type = ScriptType::CPP;
};

// An entity's running C++ scripts, as they were when it was asked for.
class ScriptComponent {
public:
    static constexpr int KIND = -1;
    static constexpr const char* NAME = "ScriptComponent";
    std::vector<ScriptEntry> scripts;

    explicit ScriptComponent(Entity entity) : entity(entity) {}
    static bool has(Entity entity, detail::SourceLocation);
    void refresh(detail::SourceLocation);

private:
    Entity entity;
};

// The entities that had a component when it was asked for.
template <class T>
class ComponentArray {
public:
    explicit ComponentArray(detail::SourceLocation here) : entities(T::gather(here)) {
        for (std::size_t i = 0; i < entities.size(); i++) entities[i] = T::gathered(int(i), here);
    }
    std::size_t size() const { return entities.size(); }
    Entity getEntity(std::size_t index) const { return entities.at(index); }
    T& getComponentFromIndex(std::size_t index, DORIAX_HERE) const {
        return detail::scene()->getComponent<T>(getEntity(index), here);
    }

private:
    std::vector<Entity> entities;
};

template <class T>
T* Scene::findComponent(Entity entity, detail::SourceLocation here) {
    if (!T::has(entity, here)) return nullptr;
    auto& slot = detail::component_slot(entity, T::KIND);
    if (!slot) slot = std::make_shared<T>(entity);
    T* component = static_cast<T*>(slot.get());
    if constexpr (std::is_base_of_v<detail::TransformFields, T>) detail::mirror(entity, component);
    component->refresh(here);
    return component;
}

template <class T>
T& Scene::getComponent(Entity entity, detail::SourceLocation here) {
    if (T* component = findComponent<T>(entity, here)) return *component;
    detail::report(here, "entity " + std::to_string(entity) + " has no " + T::NAME + ": test findComponent first");
    static T dummy(NULL_ENTITY);
    return dummy;
}

template <class T>
void Scene::addComponent(Entity entity, detail::SourceLocation here) { T::add(entity, here); }

template <class T>
std::shared_ptr<ComponentArray<T>> Scene::getComponentArray(detail::SourceLocation here) {
    return std::make_shared<ComponentArray<T>>(here);
}

template <class T>
std::shared_ptr<T> Scene::getSystem() { return std::shared_ptr<T>(std::shared_ptr<T>(), T::instance()); }

template <class T>
T& detail::HandleBase::getComponent(SourceLocation here) const { return detail::scene()->getComponent<T>(entity, here); }

template <class T>
void detail::HandleBase::addComponent(SourceLocation here) { T::add(entity, here); }

// T is bool, a number, Entity, std::string, a vector, Quaternion, or a std::optional or std::vector of those.
template <class T>
T Component::get(const std::string& field, detail::SourceLocation here) const {
    if constexpr (std::is_same_v<T, bool>) {
        return getBool(field, here);
    } else if constexpr (std::is_floating_point_v<T>) {
        return T(getNumber(field, here));
    } else if constexpr (std::is_integral_v<T>) {
        return T((long long)getNumber(field, here));
    } else if constexpr (std::is_same_v<T, std::string>) {
        return getString(field, here);
    } else if constexpr (std::is_same_v<T, Quaternion>) {
        return getRotation(field, here);
    } else if constexpr (detail::is_instance<T, std::optional>) {
        return isSet(field, here) ? T(get<typename T::value_type>(field, here)) : std::nullopt;
    } else if constexpr (detail::is_instance<T, std::vector>) {
        T items;
        for (int i = 0, count = getCount(field, here); i < count; i++)
            items.push_back(get<typename T::value_type>(field + "." + std::to_string(i), here));
        return items;
    } else {
        Vector4 parts = getVector(field, here);
        return T::each([&](int i) { return parts[i]; });
    }
}

}  // namespace doriax

// Scripts ask this of Body2DComponent::body, which is the entity here.
inline bool b2Body_IsValid(doriax::Entity body) { return body != NULL_ENTITY; }
