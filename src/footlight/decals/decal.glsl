// A decal's patch. Its vertices hold their places in the decal's box as that was when the patch was
// cut, and their opacity. `moved` takes those places to the box as it is now.

uniform mat4 moved;
uniform vec2 outline;  // whether it is round, and its softness
varying vec4 place;

void vertex(inout Vertex v) {
    place = vec4((moved * vec4(a_decal_place.xyz, 1.0)).xyz, a_decal_place.w);
    v.uv = place.xz + 0.5;
}

void fragment(inout Fragment f) {
    vec3 inside = 1.0 - 2.0 * abs(place.xyz);
    if (outline.x > 0.0) inside.xz = vec2(1.0 - 2.0 * length(place.xz), 2.0);
    vec2 pixel = max(vec2(length(vec2(dFdx(inside.x), dFdy(inside.x))), length(vec2(dFdx(inside.z), dFdy(inside.z)))), 1e-6);
    vec2 edge = clamp(inside.xz / pixel + 0.5, 0.0, 1.0);
    if (outline.y > 0.0) edge *= smoothstep(0.0, outline.y, inside.xz);
    f.color.a *= edge.x * edge.y * smoothstep(0.0, 0.2, inside.y) * smoothstep(0.0, 1.0, place.w);
    if (f.color.a <= 0.0) discard;
}
