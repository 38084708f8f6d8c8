// The radiance that reaches a fragment from its surroundings, and not straight from a light.

// Its cosine-weighted mean over the hemisphere about the normal.
vec3 fl_indirect_diffuse(Fragment f) {
    return mix(to_linear(fl_ambient), fl_sky_irradiance(f.normal), fl_sky_lighting);
}

// Its mean over a GGX lobe about the direction R.
vec3 fl_indirect_specular(Fragment f, vec3 R, float roughness) {
    return mix(to_linear(fl_ambient), fl_sky_reflection(R, roughness), fl_sky_lighting);
}
