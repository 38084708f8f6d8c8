uniform mat4 to_world;
uniform bool linear;
#ifdef PANORAMA
uniform sampler2D source;
#endif

void main() {
    vec4 ray = to_world * vec4(uv * 2.0 - 1.0, 0.0, 1.0);
    vec3 direction = fl_normalize(ray.xyz / ray.w);
#ifdef PANORAMA
    vec3 color = min(textureLod(source, fl_equirectangular_uv(direction), 0.0).rgb * fl_sky_intensity, 1e4);
#else
    vec3 color = fl_sky_radiance(direction, 0.0);
    float cosine = max(dot(direction, -fl_sun_direction), 1e-6);
    color += fl_sun_color * (0.25 * pow(cosine, 24.0) + 8.0 * smoothstep(0.9996, 0.9998, cosine));
    if (fl_fog_color.w > 0.0) color = mix(to_linear(fl_fog_color.rgb), color, smoothstep(0.0, 0.3, direction.y));
#endif
    // Dither, or the gradient would band in 8 bits.
    color *= 1.0 + (fract(dot(gl_FragCoord.xy, vec2(0.7548777, 0.5698403))) - 0.5) / 100.0;
    result = vec4(linear ? color : to_display(color), 1.0);
}
