// One segment of a trail. Its matrix's columns are the way from its older end to its newer, and
// half the width at each. In place of a colour it has each end's RGB in 24 bits, both alphas in 12
// bits each, and u at the newer end. Its frame is how much greater u is at the older end.

uniform float intensity;
varying vec4 tint;
varying vec2 across;

void vertex(inout Vertex v) {
    bool newer = v.position.x > 0.5;
    ivec3 bits = ivec3(v.color.xyz);
    tint.rgb = vec3(ivec3(newer ? bits.y : bits.x) >> ivec3(16, 8, 0) & 255) / 255.0;
    tint.a = float(newer ? bits.z & 4095 : bits.z >> 12) / 4095.0;
    v.uv.x = v.color.w + (newer ? 0.0 : float(v.frame) / 16384.0);
    v.color = vec4(to_display(vec3(intensity)), 1.0);
    // Divided for each pixel, so that a texture does not zigzag where the ribbon tapers.
    across = vec2(v.uv.y, 1.0) * (length(v.world[newer ? 2 : 1].xyz) + 1e-9);
}

#ifdef TEXTURED
uniform sampler2D picture;
#endif

void fragment(inout Fragment f) {
    f.color = tint;
#ifdef TEXTURED
    f.color *= texture(picture, vec2(f.uv.x, across.x / across.y));
#endif
#ifdef PER_PIXEL
    f.color.rgb = to_linear(f.color.rgb);
#endif
}
