// Reading one cell of an atlas, with nothing of its neighbours.

struct fl_Cell {
    vec2 low, high;  // what to clamp coordinates to
    float level;     // the mip level wanted, or the last one that keeps the cell apart
};

// `bounds` has two opposite corners of the cell. `size` is the texture's, in texels.
fl_Cell fl_atlas_cell(vec4 bounds, ivec2 size, float level) {
    vec4 texels = bounds * vec4(size, size);
    ivec2 low = ivec2(floor(min(texels.xy, texels.zw) + 0.01));
    ivec2 high = max(ivec2(ceil(max(texels.xy, texels.zw) - 0.01)), low + 1);
    // Along an axis that it spans, a cell has no neighbours.
    ivec2 partial = ivec2(lessThan(high - low, size)), edges = (low | high | size) * partial;
    int bits = edges.x | edges.y | 1 << 16;
    level = clamp(level, 0.0, round(log2(float(bits & -bits))));
    vec2 inset = 0.5 * exp2(ceil(level) * vec2(partial));
    return fl_Cell((vec2(low) + inset) / vec2(size), (vec2(high) - inset) / vec2(size), level);
}

// Returns the mip level at which a texel is as large as a pixel.
float fl_mip_level(vec2 uv, ivec2 size) {
    vec2 dx = dFdx(uv) * vec2(size), dy = dFdy(uv) * vec2(size);
    return 0.5 * log2(max(max(dot(dx, dx), dot(dy, dy)), 1e-12));
}

float fl_pixel_art_level = 0.0;  // of the last texel read

// With multisampling, `uv` may lie outside the triangle, in another cell.
vec4 fl_pixel_art_texel(sampler2D image, vec2 uv, vec4 bounds) {
    ivec2 size = textureSize(image, 0);
    // The bias keeps rounding errors from blurring one texel to a pixel.
    fl_Cell cell = fl_atlas_cell(bounds, size, fl_mip_level(uv, size) - 0.5);
    return textureLod(image, clamp(uv, cell.low, cell.high), fl_pixel_art_level = cell.level);
}
