// Image-based lighting. No sun is in it: that is a directional light, a panorama's too.
//
// fl_sky_radiance is the light from a direction, prefiltered for a roughness. fl_sky_irradiance is
// the cosine-weighted mean of that light around a normal. fl_sky_reflection is what a mirror shows.

#ifdef PANORAMA
uniform sampler2D fl_sky;  // the atlas of render/panorama.py

vec2 fl_equirectangular_uv(vec3 direction) {
    float azimuth = direction.xz == vec2(0.0) ? 0.0 : atan(direction.x, -direction.z);
    return vec2(azimuth / (2.0 * PI) + 0.5, acos(clamp(direction.y, -1.0, 1.0)) / PI);
}

// Level 0 is sharp, and roughness rises evenly to 1 at SKY_LEVELS.
vec3 fl_sky_level(vec2 uv, float level) {
    const vec2 TILE = vec2(SKY_TILE_WIDTH, SKY_TILE_WIDTH / 2);
    vec2 size = level <= float(SKY_FINE_LEVELS) ? TILE : TILE / 2.0;
    vec2 texel = level == 0.0 ? vec2(TILE.x + 2.0, 0.0) + uv * fl_panorama_size
                              : vec2(0.0, (level - 1.0) * (TILE.y + 2.0)) + uv * size;
    return textureLod(fl_sky, (texel + 1.0) / vec2(textureSize(fl_sky, 0)), 0.0).rgb * fl_panorama_scale;
}

vec3 fl_sky_radiance(vec3 direction, float roughness) {
    vec2 uv = fl_equirectangular_uv(direction);
    float place = roughness * float(SKY_LEVELS), level = min(floor(place), float(SKY_LEVELS - 1));
    // A lobe's width goes with the square of its roughness.
    float share = (place * place - level * level) / (2.0 * level + 1.0);
    return mix(fl_sky_level(uv, level), fl_sky_level(uv, level + 1.0), share);
}

vec3 fl_sky_irradiance(vec3 normal) {
    return fl_sky_level(fl_equirectangular_uv(normal), float(SKY_LEVELS));
}

vec3 fl_sky_reflection(vec3 direction, float roughness) {
#ifdef COLOR
    // A pixel of a curved mirror covers many texels, so its lobe must be as wide, or they sparkle.
    float footprint = max(length(dFdx(direction)), length(dFdy(direction))) - PI / fl_panorama_size.y;
    roughness = max(roughness, sqrt(clamp(0.4 * footprint, 0.0, 0.06)));
#endif
    return fl_sky_radiance(direction, roughness);
}
#else
// The built-in sky lights a scene less blue than it looks, as if it had some cloud: with one colour
// from above, one from below, and a lobe on the side of a low sun.
const float fl_GLOW_LIGHT = 0.2;

vec3 fl_sky_irradiance(vec3 normal) {
    float cosine = dot(normal.xz, fl_sun_azimuth);
    float lobe = 5.0 / 16.0 + cosine / 3.0 + cosine * cosine / 16.0;
#ifdef COLOR
    // Surfaces get a little more contrast than the integral has, which shows their form in shade.
    float upward = smoothstep(-1.01, 1.01, normal.y);
#else
    float upward = normal.y * 0.5 + 0.5;
#endif
    return mix(fl_sky_ground, fl_sky_mean, upward) + fl_sky_glow * (fl_GLOW_LIGHT * lobe);
}

vec3 fl_sky_radiance(vec3 direction, float roughness) {
    float side = dot(direction.xz, fl_sun_azimuth) * 0.5 + 0.5;
    vec3 sharp = (direction.y > 0.0 ? fl_sky_mean : fl_sky_ground) + fl_sky_glow * (fl_GLOW_LIGHT * side * side);
    return mix(sharp, fl_sky_irradiance(direction), roughness * roughness);
}

vec3 fl_sky_reflection(vec3 direction, float roughness) {
    float blur = roughness * roughness, height = clamp(direction.y, 0.0, 1.0);
    vec3 above = mix(mix(fl_sky_horizon, fl_sky_zenith, sqrt(height)), fl_sky_mean, blur);
    vec3 below = mix(fl_sky_horizon, fl_sky_ground, mix(1.0 - exp(min(direction.y, 0.0) * 2.5), 1.0, blur));
    vec3 color = mix(below, above, smoothstep(-0.01 - blur, 0.01 + blur, direction.y));
    // The glow is reddest at the horizon, where the air has scattered the most blue away.
    float side = dot(direction.xz, fl_sun_azimuth) * 0.5 + 0.5, rise = max(direction.y, -3.0 * direction.y);
    side *= side;
    vec4 falloff = 1.0 / (1.0 + rise * vec4(2.3, 1.45, 0.6, 3.0));
    falloff *= falloff;
    falloff *= falloff;
    vec3 glow = fl_sky_glow * (side * side) * falloff.rgb;
    glow -= color * (min(fl_sky_glow.r, 0.8) * side * falloff.w) * vec3(0.2, 0.55, 1.0);
    return color + mix(glow, fl_sky_glow * (fl_GLOW_LIGHT * side), blur);
}
#endif
