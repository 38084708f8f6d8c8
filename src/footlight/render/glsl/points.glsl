// Points with a size in pixels or in the world, and a shape.

#ifdef VERTEX
flat out vec2 v_point_shift;

void fl_size_point(inout vec4 clip, inout float size) {
#ifdef WORLD_POINTS
    vec3 up = transpose(mat3(fl_view))[1];
    float per_unit = abs((fl_view_projection * vec4(up, 0.0)).y) * fl_target_size.y * 0.5;
    size *= per_unit / max(clip.w, 1e-20);
#endif
    size = max(size, 1.0);
    v_point_shift = vec2(0.0);
    if (clip.w <= 0.0) return;
    // OpenGL drops a point whose centre is out of view. Such a one is moved in, and its picture back.
    vec2 half_size = fl_target_size * 0.5, centre = clip.xy / clip.w * half_size;
    vec2 shift = clamp(centre, 0.01 - half_size, half_size - 0.01) - centre;
    if (max(abs(shift.x), abs(shift.y)) > size * 0.5) return;
    clip.xy += shift / half_size * clip.w;
    v_point_shift = vec2(shift.x, -shift.y) / size;
}
#else
flat in vec2 v_point_shift;
#define fl_point_coordinates (gl_PointCoord + v_point_shift)

bool fl_covered() {
    vec2 place = abs(fl_point_coordinates - 0.5);
#ifdef ROUND_POINTS
    // The pixel nearest to the centre always stays, or small points would flicker.
    if (length(place) > max(0.5, 0.71 * abs(dFdx(gl_PointCoord.x)))) return false;
#endif
    return v_point_shift == vec2(0.0) || max(place.x, place.y) <= 0.5;
}
#endif
