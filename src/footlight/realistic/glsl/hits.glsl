// The surface that a ray has hit. meshes.py and materials.py have the records.

uniform sampler2DArray images;  // sRGB

struct Surface {
    vec3 position, normal, shading_normal;  // both face the ray
    vec3 color, emissive;
    bool mirror;
};

struct Corner {
    vec3 normal;
    vec4 color;
    vec2 uv;
};

Corner interpolate(Hit hit) {
    Corner sum = Corner(vec3(0.0), vec4(0.0), vec2(0.0));
    vec3 weights = vec3(1.0 - hit.barycentric.x - hit.barycentric.y, hit.barycentric);
    for (int i = 0; i < 3; i++) {
        int texel = hit.triangle + bvh_integers(hit.triangle + i).w;
        ivec4 first = bvh_integers(texel);
        sum.normal += weights[i] * intBitsToFloat(first.xyz);
        sum.color += weights[i] / 255.0 * vec4(ivec4(first.w) >> ivec4(0, 8, 16, 24) & 255);
        sum.uv += weights[i] * bvh_floats(texel + 1).xy;
    }
    return sum;
}

// `record` has two rows of a UV transform, and beside the first the image's layer or -1.
vec4 read_image(int record, vec2 uv) {
    vec4 u = bvh_floats(record), v = bvh_floats(record + 1);
    vec2 place = vec2(dot(u.xyz, vec3(uv, 1.0)), dot(v.xyz, vec3(uv, 1.0))) + fl_material.uv_offset;
    return u.w < 0.0 ? vec4(1.0) : textureLod(images, vec3(mix(place, clamp(place, 0.002, 0.998), v.w), u.w), 0.0);
}

// A material's record is the texel of its values in fl_tables and its options, and then its colour's image and its emissive one.
struct Options {
    float alpha_cutoff;
    bool unlit, vertex_colors, mapped_metal;
};

// Loads `fl_material` too.
Options read_material(int instance) {
    ivec4 mesh = bvh_integers(instance + 3), texel = bvh_integers(mesh.z);
    fl_material_texel = (mesh.w & OWN_MATERIAL) != 0 ? fl_inputs + bvh_integers(instance + 4).y : texel.x;
    fl_load_material();
    return Options(intBitsToFloat(texel.y), (texel.z & 1) != 0, (texel.z & 2) != 0, (texel.z & 4) != 0);
}

bool is_cut_away(Hit hit) {
    float cutoff = read_material(hit.instance).alpha_cutoff;
    return read_image(bvh_integers(hit.instance + 3).z + 1, interpolate(hit).uv).a < cutoff;
}

Surface read_surface(Hit hit, vec3 origin, vec3 direction) {
    ivec4 mesh = bvh_integers(hit.instance + 3), object = bvh_integers(hit.instance + 4);
    Options options = read_material(hit.instance);
    Corner corner = interpolate(hit);
    mat3 to_object = mat3(world_to_object(hit.instance));
    Surface s;
    s.position = origin + direction * hit.distance;
    s.normal = fl_normalize(cross(bvh_floats(hit.triangle + 1).xyz, bvh_floats(hit.triangle + 2).xyz) * to_object);
    bool back = dot(s.normal, direction) > 0.0;
    s.normal *= back ? -1.0 : 1.0;
    s.shading_normal = fl_normalize(corner.normal * to_object);
    s.shading_normal *= dot(s.shading_normal, s.normal) < 0.0 ? -1.0 : 1.0;
    s.color = to_linear(fl_material.color.rgb) * to_linear(fl_texel(fl_colors + object.x).rgb);
    s.color *= to_linear(read_image(mesh.z + 1, corner.uv).rgb) * (options.vertex_colors ? to_linear(corner.color.rgb) : vec3(1.0));
    s.emissive = to_linear(fl_material.emissive) * fl_material.emissive_strength * to_linear(read_image(mesh.z + 3, corner.uv).rgb);
    float metallic = options.mapped_metal ? 0.0 : fl_material.metallic;
    s.mirror = fl_is_mirror(metallic, fl_material.roughness) && !options.unlit;
    if (options.unlit) s.emissive = s.color;
    if (back && (mesh.w & TWO_SIDED) == 0) s.emissive = vec3(0.0);
    // Everything is taken for matte, with the light that a dielectric's mirror lobe reflects added.
    s.color = options.unlit ? vec3(0.0) : min(mix(s.color, vec3(1.0), 0.035 * (1.0 - metallic)), 1.0);
    return s;
}

// Returns how far a point of an instance has moved since the last frame.
float distance_moved(int instance, vec3 position) {
    ivec4 object = bvh_integers(instance + 4);
    int now = fl_bases + 3 * object.x, then = fl_previous_bases + 3 * object.x;
    mat3 basis = mat3(fl_texel(now).xyz, fl_texel(now + 1).xyz, fl_texel(now + 2).xyz);
    mat3 turn = mat3(fl_texel(then).xyz, fl_texel(then + 1).xyz, fl_texel(then + 2).xyz) - basis;
    vec3 offset = fl_texel(fl_offsets + object.x).xyz;
    vec3 shift = fl_texel(fl_previous_offsets + object.x).xyz - offset + (fl_previous_origin - fl_origin);
    if (abs(determinant(basis)) > 1e-20) shift += (position - offset) * inverse(basis) * turn;
    // The last pose is not kept, so a limb is taken to move by a tenth of its size.
    return length(shift) + 0.1 * float(object.z) * bvh_floats(instance + 5).w;
}
