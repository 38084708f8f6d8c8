// The G-buffer from which `realistic` traces rays.

bool fl_is_mirror(float metallic, float roughness) { return metallic > 0.9 && roughness < 0.4; }

#ifdef PREPASS
layout(location = 1) out vec4 fl_motion;  // the displacement to the last frame, and the roughness
layout(location = 2) out vec4 fl_shading_normal;  // alpha is 1 on an animated model

// Returns the guide, by which pixels of one surface are known: the normal of the mesh, and the depth
// along the view's axis, which is negative on a mirror.
vec4 fl_prepass(Fragment f, vec3 normal, float depth) {
    float roughness = 1.0;
    bool mirror = false;
#ifdef SHADING_PBR
    roughness = clamp(f.roughness, 0.0, 1.0);
    mirror = fl_is_mirror(f.metallic, roughness);
#ifdef CLEARCOAT
    if (fl_pbr.clearcoat_roughness < roughness && !mirror) roughness = fl_pbr.clearcoat_roughness, f.normal = fl_pbr.clearcoat_normal;
#endif
#endif
    fl_motion = vec4(v_displacement.xyz, roughness);
    fl_shading_normal = vec4(fl_normalize(f.normal), v_displacement.w);
    return vec4(normal, mirror ? -depth : depth);
}
#endif
