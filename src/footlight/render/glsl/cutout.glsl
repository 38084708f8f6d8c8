// The alpha test of a cut-out, as alpha to coverage.
//
// Close up, the edge is where alpha crosses the cutoff, one pixel wide. Further away a pixel spans many
// texels, and the mip levels hold the share of those that pass the test (render/mipmaps.py).

// Over all stages: the textures' alpha, their coverage, and how far they are minified, from 0 to 1.
float fl_texture_alpha = 1.0, fl_texture_coverage = 1.0, fl_minified = 0.0;
uint fl_dither = 0u;
int fl_covered_samples = -1;  // a bit for each

// Returns a stage's texel, and notes its coverage. `alpha` is what the texel's will be multiplied by.
vec4 fl_cutout_texel(vec4 texel, sampler2D image, vec2 uv, float alpha) {
    vec2 dx = dFdx(uv), dy = dFdy(uv), size = vec2(textureSize(image, 0));
    vec2 footprint = max(vec2(length(dx * size), length(dy * size)), 1e-6);
#ifdef PIXEL_ART
    float minified = min(2.0 * fl_pixel_art_level, 1.0);
#else
    float minified = clamp(log2(max(footprint.x, footprint.y)), 0.0, 1.0);
#endif
    float coverage = texel.a;
    // With an alpha below 1, the mip levels are for another cutoff than the one that applies.
    bool faded = alpha < 0.998;
    if (minified > 0.0 && (minified < 1.0 || faded)) texel.a = textureLod(image, uv, 0.0).a;
    if (faded) minified = 0.0;
#ifndef PIXEL_ART
    if (minified > 0.0 && min(footprint.x, footprint.y) < 2.0) {
        vec2 stretch = max(2.0 / footprint, 1.0);  // keeps it off the first level, which holds alpha
        coverage = textureGrad(image, uv, dx * stretch.x, dy * stretch.y).a;
    }
#endif
    fl_texture_alpha *= texel.a = max(texel.a, 1e-4);  // Never 0, so that a hook's factor can be found.
    fl_texture_coverage *= coverage;
    fl_minified = max(fl_minified, minified);

    // The R2 sequence, over cells of about a pixel. They are fixed to the texture, so that the pattern
    // moves with the surface, and leaves behind leaves fill each other's gaps.
    vec2 cell_size = exp2(round(log2(max(sqrt(dx * dx + dy * dy), 1e-6))));
    uvec2 cell = uvec2(ivec2(floor(uv / cell_size)));
    fl_dither = cell.x * 3242174889u + cell.y * 2447445414u;
    return texel;
}

// Returns the share of the pixel in which `alpha` reaches the cutoff.
float fl_edge_coverage(float alpha) {
    float cutoff = (round(fl_material.alpha_cutoff * 255.0) - 0.5) / 255.0;
#ifdef PIXEL_ART
    return step(cutoff, alpha);
#else
    // Narrow enough that alphas of 0 and 1 stay clear and solid.
    float width = min(max(abs(dFdx(alpha)), abs(dFdy(alpha))), 2.0 * min(cutoff, 1.0 - cutoff));
    return clamp((alpha - cutoff) / max(width, 1e-5) + 0.5, 0.0, 1.0);
#endif
}

// Keeps as many of the pixel's samples as the cut-out covers, and returns whether that is any.
bool fl_cover_samples(float alpha) {
    // What a hook has made of the textures' alpha.
    float gain = alpha / fl_texture_alpha, added = max(alpha - fl_texture_alpha, 0.0);
    float far = min(fl_texture_coverage + added, 1.0) * fl_edge_coverage(min(gain, 1.0));
    float coverage = mix(fl_edge_coverage(alpha), far, fl_minified);
    // Dithering keeps detail that is finer than a sample. It would only fray a clear edge.
    float fine = fl_minified * (1.0 - smoothstep(0.4, 0.8, fwidth(coverage)));
    float rounding = mix(0.5, (float(fl_dither >> 24) + 0.5) / 256.0, fine);
#ifdef GL_ARB_sample_shading
    // Unlike GL_SAMPLE_ALPHA_TO_COVERAGE, a mask leaves alpha for blending, and can differ between layers.
    int samples = clamp(gl_NumSamples, 1, 16), kept = int(coverage * float(samples) + rounding);
    int mask = ((1 << kept) - 1) << int(fl_dither >> 16 & 255u) % samples;
    gl_SampleMask[0] = fl_covered_samples = mask | mask >> samples;
    return kept > 0;
#else
    return coverage + rounding >= 1.0;
#endif
}
