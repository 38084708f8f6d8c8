// The fragment stage of `unlit` and `vertex` surfaces, in gamma space.

FLAT_SHADED in vec4 v_color;
FLAT_SHADED in vec3 v_specular, v_shadowed;

vec3 fl_highlight = vec3(0.0);  // added after the texture stages

void fl_surface_inputs(inout Fragment f) {
    vec4 diffuse = v_color;
    float lit = 1.0;
#ifdef SHADOWS
    lit = fl_shadow_visibility(fl_vertex_shadow_light, v_position, f.normal);
    diffuse.rgb -= v_shadowed * (1.0 - lit);
#endif
#if defined(SPECULAR) && !defined(SHADING_UNLIT)
    fl_highlight = v_specular * lit;
#endif
    f.color = fl_texture_stages(diffuse, fl_highlight);
}
