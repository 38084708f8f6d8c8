// Distance fog. The generator defines FOG and FOG_COLOR as the scene's or as the pass's own.

#ifdef FOG
float fl_fog_transmittance(float depth) {
    float mode = FOG_COLOR.w, density = FOG.x, start = FOG.y, end = FOG.z;
    float optical_depth = depth * density;
    float transmittance = exp(mode == 2.0 ? -optical_depth : -optical_depth * optical_depth);
    if (mode == 1.0) transmittance = (end - depth) / max(end - start, 1e-6);
    return mode == 0.0 ? 1.0 : clamp(transmittance, 0.0, 1.0);
}

vec3 fl_apply_fog(vec3 color, float depth) {
    float transmittance = fl_fog_transmittance(depth);
    // The viewer fogs a mirror's glass, and so all that is before it.
    if (fl_mirror_depth > 0.0) transmittance /= max(fl_fog_transmittance(fl_mirror_depth), 1e-6);
    vec3 fog_color = FOG_COLOR.rgb * FOG_COLOR_WEIGHT + FOG_NEUTRAL;
#ifdef LINEAR
    fog_color = to_linear(fog_color);
#endif
    return mix(fog_color, color, clamp(transmittance, 0.0, 1.0));
}
#else
vec3 fl_apply_fog(vec3 color, float depth) { return color; }
#endif
