// The last step of fixed-function shading.

vec3 fl_surface_color(Fragment f, vec3 geometric_normal) {
    vec3 color = min(f.color.rgb + fl_highlight, max(v_tint.rgb, STAGE_LIMIT.rgb)) + f.emissive;
#ifdef LINEAR
    return to_linear(color);
#else
    return color;
#endif
}
