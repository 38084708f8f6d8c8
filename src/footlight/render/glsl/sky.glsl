// Image-based lighting: the sky's radiance in a direction, prefiltered for a roughness.

#ifdef PANORAMA
uniform sampler2DArray fl_sky;  // rising roughness; the last layer is for diffuse light

vec2 fl_equirectangular_uv(vec3 direction) {
    return vec2(atan(direction.x, -direction.z) / (2.0 * PI) + 0.5, acos(clamp(direction.y, -1.0, 1.0)) / PI);
}

vec3 fl_sky_radiance(vec3 direction, float roughness) {
    vec2 uv = fl_equirectangular_uv(direction);
    float layer = roughness * float(SKY_LAYERS - 1);
    vec3 sharper = textureLod(fl_sky, vec3(uv, floor(layer)), 0.0).rgb;
    vec3 softer = textureLod(fl_sky, vec3(uv, floor(layer) + 1.0), 0.0).rgb;
    return mix(sharper, softer, fract(layer)) * fl_sky_intensity;
}
#else
vec3 fl_sky_radiance(vec3 direction, float roughness) {
    float blur = roughness * roughness;
    vec3 above = mix(SKY_HORIZON, SKY_ZENITH, sqrt(clamp(direction.y, 0.0, 1.0)));
    above = mix(above, SKY_MEAN, blur);
    vec3 below = mix(SKY_HORIZON, SKY_GROUND, mix(1.0 - exp(min(direction.y, 0.0) * 2.5), 1.0, blur));
    return mix(below, above, smoothstep(-0.01 - blur, 0.01 + blur, direction.y)) * fl_sky_intensity;
}
#endif

// The cosine-weighted mean of the sky's radiance around a normal.
vec3 fl_sky_irradiance(vec3 normal) {
    return fl_sky_radiance(normal, 1.0);
}
