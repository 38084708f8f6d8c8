// The passes of a transmissive surface, which render/transmission.py describes.

layout(location = 0, index = 0) out vec4 fl_output;
#if defined(GLASS_SURFACE) || defined(GLASS_REFRACTION)
layout(location = 0, index = 1) out vec4 fl_transmittance;  // multiplies what is already drawn
#endif

// Beer's law, for a path of this length inside the volume.
vec3 fl_volume_transmittance(float path) {
    vec3 color = clamp(to_linear(fl_material.attenuation_color), 1e-6, 1.0);
    return pow(color, vec3(path / max(fl_material.attenuation_distance, 1e-9)));
}

// The share of a pixel that the surface covers.
float fl_glass_coverage(Fragment f) {
#ifdef GLASS_BLENDED
    return clamp(f.color.a, 0.0, 1.0);
#else
    return 1.0;
#endif
}

// Discards what lets light through, in the passes that draw only the rest.
void fl_discard_transmitted(Fragment f) {
    float share = fl_pbr.transmission * (1.0 - f.metallic);
#if defined(GLASS_OPAQUE)
    if (share > 0.01) discard;
#elif defined(GLASS_SHADOW)
    // An ordered dither, which the shadow's filter turns into a shade of grey.
    vec3 through = share * f.color.rgb * fl_volume_transmittance(fl_pbr.thickness);
    float opacity = fl_glass_coverage(f) * (1.0 - dot(through, fl_LUMINANCE));
    ivec2 texel = ivec2(gl_FragCoord.xy) & 1;
    if (opacity < (float(2 * (texel.x ^ texel.y) + texel.y) + 0.5) / 4.0) discard;
#endif
}

#ifdef GLASS_SURFACE
// Writes the two sources of the blend. `color` is the surface's own light, with fog.
void fl_glass_outputs(Fragment f, vec3 color, float depth) {
    f.roughness = clamp(f.roughness, 0.0, 1.0);
    vec3 through = max(fl_weigh_lobes(f).transmitted, 0.0);
#ifndef LINEAR
    // Blending in gamma space is exact this way over black and over white.
    through = max(to_display(to_linear(color) + through) - color, 0.0);
#endif
    // What is behind has the fog that lies before the glass already.
    vec3 fog = fl_apply_fog(vec3(0.0), depth);
    float coverage = fl_glass_coverage(f), clear = min(dot(through, vec3(1.0 / 3.0)), 1.0);
    fl_output = vec4(max(color - through * fog, 0.0), 1.0 - clear) * coverage;
    fl_transmittance = mix(vec4(1.0), vec4(through, clear), coverage);
}
#endif
