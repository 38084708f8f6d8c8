// The fragment stage of surfaces that are lit per pixel, in linear light.

FLAT_SHADED in vec4 v_color;

// Fills in what the material and its textures give. Each NAME_MAP is a texel of that map.
void fl_surface_inputs(inout Fragment f) {
    fl_find_parallax(f.view);
    f.color = fl_texture_stages(v_color, vec3(0.0));
    f.emissive = to_linear(fl_material.emissive) * fl_material.emissive_strength;
#ifdef EMISSIVE_MAP
    f.emissive *= EMISSIVE_MAP.rgb;
#endif
#ifdef METALLIC_ROUGHNESS_MAP
    vec4 metallic_roughness = METALLIC_ROUGHNESS_MAP;
    f.metallic *= metallic_roughness.b;
    f.roughness *= metallic_roughness.g;
#endif
#ifdef GLOSSINESS_MAP
    f.roughness = 1.0 - (1.0 - f.roughness) * GLOSSINESS_MAP.a;
#endif
#ifdef EXTENDED
    fl_extension_inputs(f.normal);
#endif
#ifdef NORMAL_MAP
    f.normal = fl_mapped_normal(f.normal, NORMAL_MAP.xyz, NORMAL_MAP_UV, fl_material.normal_scale);
#endif
}

// Returns the lit colour, in the colour space of the target.
vec3 fl_surface_color(Fragment f, vec3 geometric_normal) {
    float occlusion = 1.0;
#ifdef OCCLUSION_MAP
    occlusion = mix(1.0, OCCLUSION_MAP.r, fl_material.occlusion_strength);
#endif
    f.roughness = clamp(f.roughness, 0.0, 1.0);
    vec3 color = min(fl_shade_pixel(f, geometric_normal, occlusion), 1e4);
#ifdef LINEAR
    return color;
#else
    return to_display(color);
#endif
}
