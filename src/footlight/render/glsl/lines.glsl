// Wide lines. Each is a quad, from wide_lines.py, that is cut to a capsule on the screen.
// A line's own coordinates are pixels along it from its start, and pixels to its left.

#ifdef VERTEX
out vec3 v_line_place;            // times w, then w, which undoes perspective correction
flat out vec4 v_line_neighbours;  // the far ends of the lines that join its start and its end
flat out float v_line_length;

// Returns a point of the model, as the vertex hook leaves it, relative to the origin.
vec3 fl_line_point(Vertex v, vec3 point, mat4 skin) {
    v.position = point;
#ifdef VERTEX_HOOK
    vec3 start = v.world[3].xyz, world_position = v.world[3].xyz += fl_origin;
    fl_before_hook();
    vertex(v);
    v.world[3].xyz = start + (v.world[3].xyz - world_position);
#endif
    return (v.world * (vec4(v.position, 1.0) * skin)).xyz;
}

float fl_beyond_near(vec3 point) {
    vec4 clip = fl_view_projection * vec4(point, 1.0);
    return clip.z + 0.9999 * clip.w;
}

// Returns `point`, or if that is before the near plane, where the line to `other` crosses it.
vec3 fl_clip_to_near(vec3 point, vec3 other) {
    float own = fl_beyond_near(point), others = fl_beyond_near(other);
    return own < 0.0 && others > 0.0 ? mix(point, other, own / (own - others)) : point;
}

vec2 fl_pixels(vec3 point) {
    vec4 clip = fl_view_projection * vec4(point, 1.0);
    return clip.xy / clip.w * fl_target_size * 0.5;
}

// Returns this corner's clip position, and clips `position`. `v` is the vertex before its hook.
vec4 fl_line_corner(Vertex v, mat4 skin, float handedness, inout vec3 position) {
    bool at_end = abs(a_line_other.w) > 1.5;
    vec3 other = fl_line_point(v, a_line_other.xyz, skin);
    vec3 start = at_end ? other : position, end = at_end ? position : other;
    vec3 before = fl_line_point(v, a_line_before.xyz, skin), after = fl_line_point(v, a_line_after.xyz, skin);
    bool hidden = max(fl_beyond_near(start), fl_beyond_near(end)) <= 0.0;
#ifdef LINE_CULL
    // A triangle's edge has the third corner as its neighbour.
    bool parallel = fl_view_projection[0].w == 0.0 && fl_view_projection[1].w == 0.0 && fl_view_projection[2].w == 0.0;
    vec3 to_eye = parallel ? transpose(mat3(fl_view))[2] : fl_camera_position - start;
    hidden = hidden || dot(cross(end - start, after - start), to_eye) * handedness * LINE_CULL <= 0.0;
#endif
    if (hidden) return vec4(0.0, 0.0, 2.0, 1.0);

    position = fl_clip_to_near(position, other);
    vec2 from = fl_pixels(fl_clip_to_near(start, end)), to = fl_pixels(fl_clip_to_near(end, start));
    v_line_length = distance(from, to);
    vec2 along = v_line_length > 1e-4 ? (to - from) / v_line_length : vec2(1.0, 0.0);
    mat2 axes = mat2(along, vec2(-along.y, along.x));
    v_line_neighbours = vec4(0.0, 0.0, v_line_length, 0.0);
    if (fl_beyond_near(start) > 0.0) v_line_neighbours.xy = (fl_pixels(fl_clip_to_near(before, start)) - from) * axes;
    if (fl_beyond_near(end) > 0.0) v_line_neighbours.zw = (fl_pixels(fl_clip_to_near(after, end)) - from) * axes;

    vec2 offset = vec2(at_end ? 1.0 : -1.0, sign(a_line_other.w)) * fl_material.line_width * 0.5;
    vec4 clip = fl_view_projection * vec4(position, 1.0);
    v_line_place = vec3(offset + vec2(at_end ? v_line_length : 0.0, 0.0), 1.0) * clip.w;
    clip.xy += axes * offset * 2.0 / fl_target_size * clip.w;
    return clip;
}
#else
in vec3 v_line_place;
flat in vec4 v_line_neighbours;
flat in float v_line_length;

// Tells whether a neighbour draws this pixel, being on its side of the join's bisector. Vectors
// are from the join, and `own` is the way that this line leaves it.
bool fl_neighbour_draws(vec2 pixel, vec2 neighbour, vec2 own) {
    float reach = length(neighbour);
    if (reach < 0.01) return false;
    vec2 way = neighbour / reach, nearest = way * clamp(dot(pixel, way), 0.0, reach);
    // The two lines must agree on pixels that lie on the bisector, so both nudge them the same way.
    vec2 nudge = mat2(dFdx(pixel), dFdy(pixel)) * vec2(0.013, 0.007);
    return dot(pixel + nudge, way - own) > 0.0 && distance(pixel, nearest) < fl_material.line_width * 0.5 + 0.7;
}

bool fl_covered() {
    vec2 place = v_line_place.xy / v_line_place.z, end = vec2(v_line_length, 0.0);
#ifdef BLENDED_LINES
    bool before = fl_neighbour_draws(place, v_line_neighbours.xy, vec2(1.0, 0.0));
    bool after = fl_neighbour_draws(place - end, v_line_neighbours.zw - end, vec2(-1.0, 0.0));
    if (before || after) return false;
#endif
    float past = max(-place.x, place.x - v_line_length);
    return past <= 0.0 || length(vec2(past, place.y)) <= fl_material.line_width * 0.5;
}
#endif
