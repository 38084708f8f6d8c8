// The hook of every sprite, tile and glyph. An instance is a parallelogram, so the third column of its
// matrix is free to hold the left, top and width of its cell of the image. `frame` has the cell's height
// in its low 15 bits, and above them how far a glyph is dilated, in 255ths of the distance field's range.

uniform sampler2D image;
varying vec2 texel;
flat varying vec4 cell;
flat varying float edge;

void vertex(inout Vertex v) {
    cell = vec4(v.world[2].xyz, float(v.frame & 32767));
    edge = 0.5 - float(v.frame >> 15) / 255.0;
    texel = cell.xy + v.uv * cell.zw;
    v.world[2].xyz = fl_normalize(cross(v.world[0].xyz, v.world[1].xyz)) * length(v.world[0].xyz);
#ifdef SOLID_PART
    if (v.color.a < 1.0) v.position = vec3(0.0);
#endif
}

#ifdef FRAGMENT
// A rotated grid within the pixel.
const vec2 TAPS[4] = vec2[4](vec2(0.125, 0.375), vec2(0.375, -0.125), vec2(-0.125, -0.375), vec2(-0.375, 0.125));

// Some drivers round a filtered value to 8 bits, which would fray an enlarged letter.
float bilinear_alpha(vec2 place) {
    ivec2 low = ivec2(floor(place - 0.5));
    vec2 share = place - 0.5 - vec2(low);
    vec2 left = vec2(texelFetch(image, low, 0).a, texelFetch(image, low + ivec2(0, 1), 0).a);
    vec2 right = vec2(texelFetch(image, low + ivec2(1, 0), 0).a, texelFetch(image, low + 1, 0).a);
    vec2 across = mix(left, right, share.x);
    return mix(across.x, across.y, share.y);
}
#endif

void fragment(inout Fragment f) {
    ivec2 size = textureSize(image, 0);
    vec2 dx = dFdx(texel), dy = dFdy(texel);
    float footprint = max(max(length(dx), length(dy)), 1e-6);
#ifdef DISTANCE_FIELD
    float level = 0.0;
#else
    // The bias keeps rounding errors from blurring one texel to a pixel.
    float level = log2(footprint) - 0.5;
#endif
    fl_Cell bounds = fl_atlas_cell(vec4(cell.xy, cell.xy + cell.zw) / vec4(size, size), size, level);
    vec4 sum = vec4(0.0);
    // Where no mip level keeps the cell apart from its neighbours, four taps stand in for one.
    int taps = log2(footprint) - 0.5 > bounds.level ? 4 : 1;
    for (int i = 0; i < taps; i++) {
        vec2 place = taps == 1 ? texel : texel + TAPS[i].x * dx + TAPS[i].y * dy;
        vec4 tap = textureLod(image, clamp(place / vec2(size), bounds.low, bounds.high), bounds.level);
#ifdef DISTANCE_FIELD
        if (taps == 1) tap.a = bilinear_alpha(clamp(place, cell.xy + 1.0, cell.xy + cell.zw - 1.0));
        float width = min(footprint * (taps == 1 ? 1.0 : 0.6) / DISTANCE_FIELD, 2.0 * edge);
        tap.a = clamp((tap.a - edge) / width + 0.5, 0.0, 1.0);
#endif
        sum += vec4(tap.rgb * tap.a, tap.a);
    }
    f.color = vec4(sum.rgb / max(sum.a, 1e-6), sum.a / float(taps));
}
