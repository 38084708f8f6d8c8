// Depth peeling: keeps the samples of a fragment that lie between two layers of depth.
// PEELED is the target's number of samples.

layout(std140) uniform fl_Peeling {
    ivec4 fl_peeled_region;  // in pixels: left, bottom, right, top
    // Counted from 1, with 0 for no bound. What lies on a layer belongs to the slab before it.
    int fl_near_layer, fl_far_layer;
    int fl_finding_layer;  // whether only depth is being drawn
    vec4 fl_sample_positions[MAX_PEELED_SAMPLES];
};

#if PEELED > 1
uniform sampler2DMSArray fl_depth_layers;
#else
uniform sampler2DArray fl_depth_layers;
#endif

// Returns a bit for each sample that lies behind a layer. `depth` is that at the fragment's place.
int fl_behind_layer(int layer, float depth, vec2 slope) {
#if PEELED > 1 && defined(GL_ARB_sample_shading)
    const int count = PEELED, bits = 1;
#else
    const int count = 1, bits = -1;  // The first sample decides for all.
#endif
    int behind = 0;
    for (int i = 0; i < count; i++) {
        float own = depth + dot(slope, fl_sample_positions[i].xy - fract(gl_FragCoord.xy));
        behind |= own > texelFetch(fl_depth_layers, ivec3(gl_FragCoord.xy, layer - 1), i).r ? bits << i : 0;
    }
    return behind;
}

// Returns a bit for each sample to draw. It takes derivatives, so call it before any discard.
int fl_slab_samples() {
    vec2 slope = vec2(dFdx(gl_FragCoord.z), dFdy(gl_FragCoord.z));
    ivec2 pixel = ivec2(gl_FragCoord.xy);
    // Outside the region there are no layers, and the last slab draws everything.
    if (any(lessThan(pixel, fl_peeled_region.xy)) || any(greaterThanEqual(pixel, fl_peeled_region.zw)))
        return fl_far_layer == 0 && fl_finding_layer == 0 ? -1 : 0;
    // The margin covers the rounding by which this differs from the depth that the rasteriser stored.
    float depth = gl_FragCoord.z - 4e-7 - (abs(slope.x) + abs(slope.y)) / 256.0;
    int kept = -1;
    if (fl_far_layer > 0) kept = ~fl_behind_layer(fl_far_layer, depth, slope);
    kept &= (1 << PEELED) - 1;
    if (fl_near_layer > 0 && kept != 0) kept &= fl_behind_layer(fl_near_layer, depth, slope);
    return kept;
}

void fl_keep_samples(int kept) {
#if PEELED > 1 && defined(GL_ARB_sample_shading)
    gl_SampleMask[0] = kept;
#endif
    if (kept == 0) discard;
}
