// Every surface's fragment stage. pbr.frag or fixed_function.frag has the shading.

#ifndef GLASS
layout(location = 0) out vec4 fl_output;
#endif

#include "prepass.glsl"

void main() {
#ifdef PEELED
    int slab_samples = fl_slab_samples();
#endif
    fl_material_texel = v_numbers.x;
    fl_inputs_texel = v_numbers.y;
    fl_load_material();
    vec3 normal = fl_normalize(v_normal);
#ifdef FLAT
    normal = fl_normalize(cross(dFdx(v_position), dFdy(v_position)));
#elif defined(TWO_SIDED)
    if (!gl_FrontFacing) normal = -normal;
#endif
    fl_find_shadow_receiver(v_position, normal);
    Fragment f = Fragment(vec4(1.0), vec3(0.0), normal, v_position, fl_normalize(fl_camera_position - v_position),
                          v_uv.xy, fl_material.metallic, fl_material.roughness);
    fl_surface_inputs(f);
#ifdef FRAGMENT_HOOK
    // A hook sees the world's position. Only its change is taken back, which keeps the precision.
    vec3 world_position = f.position += fl_origin;
    fl_before_hook();
    fragment(f);
    f.position = v_position + (f.position - world_position);
#endif
#if defined(WIDE_LINES) || defined(SHAPED_POINTS)
    if (!fl_covered()) discard;
#endif
#ifdef CUTOUT
    if (!fl_cover_samples(f.color.a)) discard;
#elif defined(ALPHA_TEST)
    if (!(ALPHA_TEST)) discard;
#endif
    f.color *= v_tint;
#ifdef GLASS
    fl_discard_transmitted(f);
#endif
#ifdef PEELED
#ifdef CUTOUT
    slab_samples &= fl_covered_samples;
#endif
    fl_keep_samples(slab_samples);
#ifdef CLEAR_IS_UNSEEN
    if (fl_finding_layer != 0 && f.color.a <= 0.0) discard;  // It would waste a layer.
#endif
    if (fl_finding_layer != 0) return;
#endif

    float depth = -(fl_view * vec4(v_position, 1.0)).z;
#if defined(GLASS_EXITS) || defined(GLASS_REFRACTION)
    fl_glass_outputs(f);
#elif defined(COLOR)
#if defined(INDIRECT_PIXELS) || defined(INDIRECT_MEAN)
    fl_read_indirect(normal, depth);
#endif
    fl_output = vec4(fl_apply_fog(fl_surface_color(f, normal), depth), clamp(f.color.a, 0.0, 1.0));
#ifdef GLASS_SURFACE
    fl_glass_outputs(f, fl_output.rgb, depth);
#endif
#elif defined(PICKING)
    fl_output = vec4(vec3(ivec3(v_numbers.z) >> ivec3(0, 8, 16) & 255) / 255.0, 1.0);
#elif defined(PREPASS)
    fl_output = fl_prepass(f, normal, depth);
#elif defined(NORMALS)
    fl_output = vec4(fl_normalize(f.normal), depth);
#endif
}
