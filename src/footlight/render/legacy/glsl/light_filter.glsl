// Which lights affect a surface. `counted` is the number that have qualified so far.

#ifdef REPEATED
uniform vec3 fl_iteration;  // first light, number of lights, type or -1
#endif

fl_LightIterator fl_counted_lights(bool any_distance) {
    fl_LightIterator lights = fl_all_lights();
    lights.any_distance = any_distance;
#if defined(RANGED) && !defined(REPEATED)
    if (fl_material.light_count == 0.0) lights.end = lights.next;
#endif
    return lights;
}

// A pass that takes only some of the lights counts them in order, which clusters do not keep.
fl_LightIterator fl_surface_lights() {
#if defined(RANGED) || defined(REPEATED)
    return fl_counted_lights(false);
#else
    return fl_nearby_lights();
#endif
}

bool fl_in_zone(Light light) {
#ifdef ZONED
    return light.zone == 0.0 || light.zone == fl_material.light_zone;
#else
    return true;
#endif
}

bool fl_light_applies(Light light, inout int counted) {
    if (!fl_in_zone(light)) return false;
#ifdef BAKED
    if (light.bake_channel >= 0) return false;
#endif
#ifdef REPEATED
    if (fl_iteration.z >= 0.0 && float(light.type) != fl_iteration.z) return false;
    float index = float(counted++);
    return index >= fl_iteration.x && index < fl_iteration.x + fl_iteration.y;
#elif defined(RANGED)
    float index = float(counted++);
    return index >= fl_material.first_light && index < fl_material.first_light + fl_material.light_count;
#else
    return true;
#endif
}
