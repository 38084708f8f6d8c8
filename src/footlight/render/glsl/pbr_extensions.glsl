// The inputs of glTF's material extensions: each factor times its map.

#ifdef EXTENDED
struct fl_PbrExtensions {
    float transmission, thickness, specular_strength, clearcoat, clearcoat_roughness, sheen_roughness;
    vec3 specular_tint, clearcoat_normal, sheen;
} fl_pbr;

#ifdef TRANSMISSION
in float v_thickness_scale;
#endif

// `normal` is that of the side that is seen, before any normal map.
void fl_extension_inputs(vec3 normal) {
    fl_pbr = fl_PbrExtensions(
        fl_material.transmission, fl_material.thickness, fl_material.specular_strength,
        fl_material.clearcoat, fl_material.clearcoat_roughness, fl_material.sheen_roughness,
        to_linear(fl_material.specular_tint), normal, to_linear(fl_material.sheen));
#ifdef TRANSMISSION
    fl_pbr.thickness *= v_thickness_scale;
#endif
#ifdef TRANSMISSION_MAP
    fl_pbr.transmission *= TRANSMISSION_MAP.r;
#endif
#ifdef THICKNESS_MAP
    fl_pbr.thickness *= THICKNESS_MAP.g;
#endif
#ifdef SPECULAR_STRENGTH_MAP
    fl_pbr.specular_strength *= SPECULAR_STRENGTH_MAP.a;
#endif
#ifdef SPECULAR_TINT_MAP
    fl_pbr.specular_tint *= SPECULAR_TINT_MAP.rgb;
#endif
#ifdef CLEARCOAT_MAP
    fl_pbr.clearcoat *= CLEARCOAT_MAP.r;
#endif
#ifdef CLEARCOAT_ROUGHNESS_MAP
    fl_pbr.clearcoat_roughness *= CLEARCOAT_ROUGHNESS_MAP.g;
#endif
#ifdef CLEARCOAT_NORMAL_MAP
    fl_pbr.clearcoat_normal = fl_mapped_normal(
        normal, CLEARCOAT_NORMAL_MAP.xyz, CLEARCOAT_NORMAL_MAP_UV, fl_material.clearcoat_normal_scale);
#endif
#ifdef SHEEN_MAP
    fl_pbr.sheen *= SHEEN_MAP.rgb;
#endif
#ifdef SHEEN_ROUGHNESS_MAP
    fl_pbr.sheen_roughness *= SHEEN_ROUGHNESS_MAP.a;
#endif
    fl_pbr.sheen_roughness = clamp(fl_pbr.sheen_roughness, 0.1, 1.0);
}

// A surface that does not bend light cannot blur it either.
float fl_transmission_roughness(float roughness) {
    return roughness * clamp(2.0 * fl_material.ior - 2.0, 0.0, 1.0);
}
#endif
