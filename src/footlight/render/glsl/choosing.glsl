// Which lights a surface takes. `met` counts those that have reached it so far.

#ifdef REPEATED
uniform vec3 fl_turn;  // first light, number of lights, type or -1
#endif

bool in_zone(Light light) {
#ifdef ZONED
    return light.display.w == 0.0 || light.display.w == fl_lighting.z;
#else
    return true;
#endif
}

bool wanted(Light light, inout int met) {
    if (!in_zone(light)) return false;
#ifdef BAKED
    if (light.linear.w >= 0.0) return false;
#endif
#ifdef REPEATED
    if (fl_turn.z >= 0.0 && light.position.w != fl_turn.z) return false;
    float number = float(met++);
    return number >= fl_turn.x && number < fl_turn.x + fl_turn.y;
#elif defined(RANGED)
    float number = float(met++);
    return number >= fl_light_range.x && number < fl_light_range.x + fl_light_range.y;
#else
    return true;
#endif
}
