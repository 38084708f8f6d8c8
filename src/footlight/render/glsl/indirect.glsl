// The radiance that reaches a fragment from its surroundings, and not straight from a light.
// `realistic` gives it as the share of the sky that is seen, in alpha, and all the rest.

vec4 fl_diffuse_found = vec4(0.0, 0.0, 0.0, 1.0), fl_specular_found = vec4(0.0, 0.0, 0.0, 1.0);

#if defined(INDIRECT_PIXELS) || defined(INDIRECT_MEAN)
uniform sampler2D fl_indirect_guide, fl_diffuse_light, fl_specular_light, fl_traced_shadows;
vec3 fl_visibility_found = vec3(0.0);  // of the lights that have no shadow map
#endif

#ifdef INDIRECT_PIXELS
// How surely a pixel of the buffers shows this fragment's surface. `tolerance` is in depth.
float fl_guide_match(ivec2 pixel, vec3 normal, float depth, float tolerance) {
    vec4 guide = texelFetch(fl_indirect_guide, pixel, 0);
    float apart = (abs(guide.w) - depth) / tolerance, turned = 6.0 * (1.0 - dot(guide.xyz, normal));
    float unlike = 1.0 + min(apart * apart, 1e6) + turned * turned;
    return 1.0 / (unlike * unlike);
}

// Joint bilateral upsampling. What the buffers lack, such as a translucent surface, takes the diffuse
// light of what is most like it nearby.
void fl_read_indirect(vec3 normal, float depth) {
    ivec2 size = textureSize(fl_indirect_guide, 0);
    vec2 scale = vec2(size) / fl_target_size, place = gl_FragCoord.xy * scale - 0.5;
    float tolerance = 0.01 * abs(depth) + min(fwidth(depth) / scale.y, 0.2 * abs(depth)) + 1e-9;
    float total = 0.0, matched = 0.0;
    fl_diffuse_found = fl_specular_found = vec4(0.0);
    for (int i = 0; i < 4; i++) {
        ivec2 tap = ivec2(floor(place)) + ivec2(i & 1, i >> 1);
        vec2 nearness = 1.01 - abs(place - vec2(tap));
        tap = clamp(tap, ivec2(0), size - 1);
        float match = fl_guide_match(tap, normal, depth, tolerance), weight = nearness.x * nearness.y * match;
        fl_diffuse_found += weight * texelFetch(fl_diffuse_light, tap, 0);
        fl_specular_found += weight * texelFetch(fl_specular_light, tap, 0);
        fl_visibility_found += weight * texelFetch(fl_traced_shadows, tap, 0).rgb;
        total += weight, matched = max(matched, match);
    }
    fl_diffuse_found /= total, fl_specular_found /= total, fl_visibility_found = max(fl_visibility_found / total, 0.0);
    if (matched > 0.02) return;
    // At a multisampled edge, its surface may show only on the other side of the pixel.
    ivec2 best = ivec2(-1);
    matched = 0.02;
    for (int i = 0; i < 9; i++) {
        ivec2 tap = clamp(ivec2(round(place)) + ivec2(i % 3, i / 3) - 1, ivec2(0), size - 1);
        float match = fl_guide_match(tap, normal, depth, tolerance);
        if (match > matched) matched = match, best = tap;
    }
    fl_specular_found = fl_diffuse_found;
    if (best.x < 0) return;
    fl_diffuse_found = texelFetch(fl_diffuse_light, best, 0), fl_specular_found = texelFetch(fl_specular_light, best, 0);
    fl_visibility_found = max(texelFetch(fl_traced_shadows, best, 0).rgb, 0.0);
}
#elif defined(INDIRECT_MEAN)
// An overlay camera's things, such as a gun in the hand, take the mean light of the view below.
void fl_read_indirect(vec3 normal, float depth) {
    fl_diffuse_found = vec4(0.0);
    for (int i = 0; i < 16; i++) {
        vec2 place = (vec2(i % 4, i / 4) + 0.5) * vec2(0.25, 0.15);
        fl_diffuse_found += textureLod(fl_diffuse_light, place, 0.0) / 16.0;
        fl_visibility_found += textureLod(fl_traced_shadows, place, 0.0).rgb / 16.0;
    }
    fl_specular_found = fl_diffuse_found;
}
#endif

#ifdef ENVIRONMENT_MAP
// The material's own cube, in place of the sky. Cube maps are authored left-handed.
vec3 fl_own_sky(vec3 direction, float roughness) {
    float level = log2(float(textureSize(ENVIRONMENT_MAP_SAMPLER, 0).x)) * roughness * (2.0 - roughness);
    vec3 texel = textureLod(ENVIRONMENT_MAP_SAMPLER, direction * vec3(1.0, 1.0, -1.0), level).rgb;
    return fl_sky_or_ambient(vec3(0.0)) + texel * fl_material.environment_strength;
}
#endif

// Its cosine-weighted mean over the hemisphere about the normal.
vec3 fl_indirect_diffuse(Fragment f) {
#ifdef ENVIRONMENT_MAP
    vec3 sky = fl_own_sky(f.normal, 1.0);
#else
    vec3 sky = fl_sky_or_ambient(fl_sky_irradiance(f.normal));
#endif
    return max(fl_diffuse_found.rgb + fl_diffuse_found.a * sky, 0.0);
}

// Its mean over a GGX lobe about the direction R.
vec3 fl_indirect_specular(Fragment f, vec3 R, float roughness) {
#ifdef ENVIRONMENT_MAP
    vec3 sky = fl_own_sky(R, roughness);
#else
    vec3 sky = fl_sky_or_ambient(fl_sky_reflection(R, roughness));
#endif
#ifdef INDIRECT_PIXELS
    vec4 found = mix(fl_specular_found, fl_diffuse_found, smoothstep(0.4, fl_MAX_GLOSSY - 0.02, roughness));
#else
    vec4 found = fl_specular_found;
#endif
    return max(found.rgb + found.a * sky, 0.0);
}
