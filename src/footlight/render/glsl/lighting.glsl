// Blinn-Phong and metallic-roughness lighting of one fragment, in linear light.
// The layers are glTF's, from the top: clearcoat, sheen, the specular lobe, and below that diffuse
// reflection or transmission. Each gets the light that those above it do not reflect.

const float fl_MIN_ROUGHNESS = 0.06;  // Lights have no size, so a perfect mirror would show none.

// The weights of a fragment's lobes, as seen from the eye.
struct fl_Lobes {
    vec3 diffuse, transmitted, sheen;
    vec3 f0, f90;   // of the specular lobe, raised to make up for multiple scattering
    vec3 specular;  // the share of even light that it reflects
    float clearcoat;  // likewise
};

// Puts a layer that reflects this share of the light over the lobes.
void fl_cover(inout fl_Lobes lobes, float albedo) {
    float through = 1.0 - albedo;
    lobes.diffuse *= through, lobes.transmitted *= through, lobes.sheen *= through;
    lobes.f0 *= through, lobes.f90 *= through, lobes.specular *= through;
}

fl_Lobes fl_weigh_lobes(Fragment f) {
    vec3 none = vec3(0.0);
    fl_Lobes lobes = fl_Lobes(f.color.rgb * (1.0 - f.metallic), none, none, none, none, none, 0.0);
#ifdef SHADING_PBR
    vec3 f0 = vec3(0.04);
    float f90 = 1.0, NoV = dot(f.normal, f.view);
#ifdef EXTENDED
    float amplitude = (fl_material.ior - 1.0) / (fl_material.ior + 1.0);
    f90 = fl_pbr.specular_strength;
    f0 = min(amplitude * amplitude * fl_pbr.specular_tint, 1.0) * f90;
#endif
    // Turquin 2019, "Practical Multiple Scattering Compensation for Microfacet Models".
    vec2 albedo = fl_ggx_albedo(NoV, f.roughness);
    float lost = 1.0 / (albedo.x + albedo.y) - 1.0;
    vec3 dielectric_gain = 1.0 + f0 * lost, metal_gain = 1.0 + min(f.color.rgb, 1.0) * lost;
    lobes.f0 = mix(f0 * dielectric_gain, f.color.rgb * metal_gain, f.metallic);
    lobes.f90 = mix(f90 * dielectric_gain, metal_gain, f.metallic);
    lobes.specular = lobes.f0 * albedo.x + lobes.f90 * albedo.y;
    float F = fl_max3((f0 * albedo.x + f90 * albedo.y) * dielectric_gain);
    lobes.diffuse *= 1.0 - F;
#ifdef TRANSMISSION
    lobes.transmitted = lobes.diffuse * fl_pbr.transmission;
    lobes.diffuse -= lobes.transmitted;
#ifdef SOLID
    // The back face reflects too, and light goes to and fro as it would between the faces of a slab.
    // The path's length is not known here, so that light takes the attenuation colour as it is.
    lobes.transmitted /= 1.0 + F;
    lobes.specular += F * lobes.transmitted * to_linear(fl_material.attenuation_color);
#endif
#endif
#ifdef SHEEN
    fl_cover(lobes, min(fl_max3(fl_pbr.sheen), 1.0) * fl_sheen_albedo(NoV, fl_pbr.sheen_roughness));
    lobes.sheen = fl_pbr.sheen;
#endif
#ifdef CLEARCOAT
    albedo = fl_ggx_albedo(dot(fl_pbr.clearcoat_normal, f.view), fl_pbr.clearcoat_roughness);
    lobes.clearcoat = fl_pbr.clearcoat * (0.04 * albedo.x + albedo.y);
    fl_cover(lobes, lobes.clearcoat);
#endif
#endif
    return lobes;
}

// The GGX lobe without its Fresnel term, times NoL.
float fl_ggx_lobe(vec3 N, vec3 V, vec3 L, vec3 H, float roughness) {
    float NoL = max(dot(N, L), 0.0), NoV = max(dot(N, V), 1e-4);
    float a2 = pow(max(roughness, fl_MIN_ROUGHNESS), 4.0);
    return fl_D_GGX(max(dot(N, H), 0.0), a2) * fl_V_SmithGGXCorrelated(NoV, NoL, a2) * NoL;
}

// The BSDF times the cosine, for light from the direction L.
vec3 fl_scattered(Fragment f, fl_Lobes lobes, vec3 L) {
    vec3 H = fl_normalize(L + f.view);
    float NoL = max(dot(f.normal, L), 0.0), NoH = max(dot(f.normal, H), 0.0), VoH = dot(f.view, H);
    vec3 sum = lobes.diffuse * NoL;
#ifdef SHADING_BLINN
    sum += to_linear(fl_material.specular) * pow(max(NoH, 1e-6), fl_material.shininess);
#else
    sum += fl_F_Schlick(lobes.f0, lobes.f90, VoH) * fl_ggx_lobe(f.normal, f.view, L, H, f.roughness);
#ifdef SHEEN
    sum += lobes.sheen * (fl_sheen_lobe(NoH, max(dot(f.normal, f.view), 1e-4), NoL, fl_pbr.sheen_roughness) * NoL);
#endif
#ifdef CLEARCOAT
    float coat = fl_ggx_lobe(fl_pbr.clearcoat_normal, f.view, L, H, fl_pbr.clearcoat_roughness);
    sum += fl_F_Schlick(vec3(0.04), vec3(1.0), VoH) * (fl_pbr.clearcoat * coat);
#endif
#ifdef TRANSMISSION
    // A light behind frosted glass glows through it. Behind clear glass it stays unseen, as in the open.
    vec3 mirrored = reflect(L, f.normal);
    float roughness = fl_transmission_roughness(f.roughness);
    float glow = fl_ggx_lobe(f.normal, f.view, mirrored, fl_normalize(mirrored + f.view), roughness);
    sum += lobes.transmitted * (glow * smoothstep(0.1, 0.3, roughness));
#endif
#endif
    return sum;
}

// The radiance that one light adds.
vec3 fl_direct_light(Light light, Fragment f, vec3 geometric_normal, fl_Lobes lobes, inout int counted) {
    vec3 L = -light.direction;
    float attenuation = 1.0;
    if (light.type != fl_DIRECTIONAL) {
        L = fl_normalize(light.position - f.position);
        attenuation = fl_attenuation(light, L, distance(light.position, f.position));
    }
    if (attenuation <= 0.0 || !fl_light_applies(light, counted)) return vec3(0.0);
#if defined(TRANSMISSION)
    geometric_normal = faceforward(geometric_normal, -L, geometric_normal);
#elif defined(CLEARCOAT)
    if (max(dot(f.normal, L), dot(fl_pbr.clearcoat_normal, L)) <= 0.0) return vec3(0.0);
#else
    if (dot(f.normal, L) <= 0.0) return vec3(0.0);
#endif
    attenuation *= fl_shadow_visibility(light, f.position, geometric_normal);
#if defined(INDIRECT_PIXELS) || defined(INDIRECT_MEAN)
    if (fl_has_traced_shadows(light)) light.color *= fl_visibility_found;
#endif
    return light.color * attenuation * fl_scattered(f, lobes, L);
}

// The radiance that a GGX lobe about N gathers. Roughness bends its peak from the reflection toward N.
vec3 fl_reflected(Fragment f, vec3 N, float roughness) {
    float alpha = roughness * roughness;
    return fl_indirect_specular(f, fl_normalize(mix(reflect(-f.view, N), N, alpha * alpha)), roughness);
}

vec3 fl_indirect_light(Fragment f, fl_Lobes lobes) {
    vec3 matte = lobes.diffuse;
#ifdef SHEEN
    matte += lobes.sheen * fl_sheen_albedo(dot(f.normal, f.view), fl_pbr.sheen_roughness);
#endif
    vec3 sum = matte * fl_indirect_diffuse(f);
#ifdef SHADING_PBR
    sum += lobes.specular * fl_reflected(f, f.normal, f.roughness);
#endif
#ifdef CLEARCOAT
    sum += lobes.clearcoat * fl_reflected(f, fl_pbr.clearcoat_normal, fl_pbr.clearcoat_roughness);
#endif
    return sum;
}

// `geometric_normal` is the normal before any normal map or hook changed it.
vec3 fl_shade_pixel(Fragment f, vec3 geometric_normal, float occlusion) {
    fl_Lobes lobes = fl_weigh_lobes(f);
    vec3 sum = fl_indirect_light(f, lobes) * occlusion;
    int counted = 0, slot;
    fl_LightIterator lights = fl_surface_lights();
    // With its test at the top, a software driver would run the loop's body once more, masked.
    if (fl_next_light(lights, f.position, slot)) do {
        sum += fl_direct_light(fl_get_light(slot), f, geometric_normal, lobes, counted);
    } while (fl_next_light(lights, f.position, slot));
    return sum + f.emissive * (1.0 - lobes.clearcoat);
}
