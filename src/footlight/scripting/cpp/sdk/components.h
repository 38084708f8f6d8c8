// Components as references, which needs the generated classes.
#pragma once

namespace doriax {

template <class T>
T* Scene::findComponent(Entity entity, detail::Here here) {
    if (!T::has(entity, here)) return nullptr;
    auto& slot = detail::component_slot(entity, T::KIND);
    if (!slot) slot = std::make_shared<T>(entity);
    T* component = static_cast<T*>(slot.get());
    if constexpr (std::is_base_of_v<detail::Placement, T>) detail::mirror(entity, component);
    return component;
}

template <class T>
T& Scene::getComponent(Entity entity, detail::Here here) {
    if (T* component = findComponent<T>(entity, here)) return *component;
    detail::report(here, "entity " + std::to_string(entity) + " has no " + T::NAME + ": add one, or test findComponent first");
    static T stand_in(NULL_ENTITY);
    return stand_in;
}

template <class T>
void Scene::addComponent(Entity entity, detail::Here here) { T::add(entity, here); }

template <class T>
std::shared_ptr<T> Scene::getSystem() { return std::shared_ptr<T>(std::shared_ptr<T>(), T::instance()); }

template <class T>
T& detail::Handle::getComponent(Here here) const { return detail::scene()->getComponent<T>(entity, here); }

template <class T>
void detail::Handle::addComponent(Here here) { T::add(entity, here); }

}  // namespace doriax
