// What the vertex stage does for pixel art.

#ifndef HAS_uv_bounds
in vec4 a_uv_bounds;  // of the vertex's UV island
#endif

// Returns the part of the texture that a vertex's triangles may read. `uv` is as a hook has left it.
vec4 fl_uv_bounds(vec2 uv) {
    return uv == a_uv.xy ? a_uv_bounds : vec4(-1e4, -1e4, 1e4, 1e4);
}

// In an orthographic view, moves an object whose axes are the screen's onto whole pixels,
// so that no pixel is shared between two texels or two tiles.
vec4 fl_snap_to_pixels(vec4 clip, mat3 basis) {
    vec3 x = abs(fl_normalize(mat3(fl_view) * basis[0])), y = abs(fl_normalize(mat3(fl_view) * basis[1]));
    bool aligned = min(max(x.x, max(x.y, x.z)), max(y.x, max(y.y, y.z))) > 0.99999;
    bool orthographic = transpose(fl_view_projection)[3].xyz == vec3(0.0);
    if (!(aligned && orthographic)) return clip;
    // Not 0.5: vertices often lie on half pixels, where rounding errors would part them.
    vec2 pixel = floor((clip.xy * 0.5 + 0.5) * fl_target_size + 0.487);
    return vec4(pixel / fl_target_size * 2.0 - 1.0, clip.zw);
}
