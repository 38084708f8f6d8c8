// Which lights affect a surface. `counted` is the number that have qualified so far.

#ifdef REPEATED
uniform vec3 fl_iteration;  // first light, number of lights, type or -1
#endif

bool fl_in_zone(Light light) {
#ifdef ZONED
    return light.display.w == 0.0 || light.display.w == fl_material.light_zone;
#else
    return true;
#endif
}

bool fl_light_applies(Light light, inout int counted) {
    if (!fl_in_zone(light)) return false;
#ifdef BAKED
    if (light.linear.w >= 0.0) return false;
#endif
#ifdef REPEATED
    if (fl_iteration.z >= 0.0 && light.position.w != fl_iteration.z) return false;
    float index = float(counted++);
    return index >= fl_iteration.x && index < fl_iteration.x + fl_iteration.y;
#elif defined(RANGED)
    float index = float(counted++);
    return index >= fl_material.first_light && index < fl_material.first_light + fl_material.light_count;
#else
    return true;
#endif
}
