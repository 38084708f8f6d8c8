// Reads the instance being drawn. Its attributes are numbers into the tables: the object's row, and
// the record of the model's part. An EXPANDED one, such as a particle, brings its values along.

struct fl_Instance {
    mat4 world;           // relative to the origin
    mat4 previous_world;  // in the world
    mat4x3 motion;        // from the model to a point's displacement, back to the last frame
    bool posed;           // whether an animation moves it too, which `motion` leaves out
    vec4 color;
    int row, frame;
    int joints, weights, morphs;  // texels
};

mat4 fl_affine(vec4 x, vec4 y, vec4 z) { return transpose(mat4(x, y, z, vec4(0.0, 0.0, 0.0, 1.0))); }

mat4 fl_palette_matrix(int texel) { return fl_affine(fl_texel(texel), fl_texel(texel + 1), fl_texel(texel + 2)); }

// `numbers` are those that the store keeps beside the basis: the pose, the inputs and the stamp.
mat4 fl_object_matrix(int bases, int offsets, int row, out ivec3 numbers) {
    int first = bases + 3 * row;
    ivec4 x = texelFetch(fl_tables, first), y = texelFetch(fl_tables, first + 1), z = texelFetch(fl_tables, first + 2);
    numbers = ivec3(x.w, y.w, z.w);
    mat4 matrix = mat4(transpose(mat3(intBitsToFloat(x.xyz), intBitsToFloat(y.xyz), intBitsToFloat(z.xyz))));
    matrix[3].xyz = fl_texel(offsets + row).xyz;
    return matrix;
}

fl_Instance fl_load_instance() {
    fl_Instance instance;
    instance.row = fl_instance.x;
    ivec4 part = texelFetch(fl_tables, fl_instance.y), deformation = texelFetch(fl_tables, fl_instance.y + 1);
    int material = part.x, node = part.y, rest_pose = part.z;
    ivec3 numbers, previous_numbers;
    instance.world = fl_object_matrix(fl_bases, fl_offsets, instance.row, numbers);
    instance.posed = numbers.x >= 0;
    fl_material_texel = material;
    fl_inputs_texel = fl_inputs + numbers.y;
#ifdef EXPANDED
    int pose = fl_palette + 3 * fl_instance.z;
    instance.world = instance.previous_world = INSTANCE_MATRIX;
    instance.previous_world[3].xyz += fl_origin;
    instance.motion = mat4x3(0.0);
    instance.color = fl_instance_color;
    instance.frame = fl_instance.w;
#else
    int pose = fl_palette + 3 * (numbers.x < 0 ? rest_pose : numbers.x);
    instance.previous_world = fl_object_matrix(fl_previous_bases, fl_previous_offsets, instance.row, previous_numbers);
    instance.motion = mat4x3(instance.previous_world - instance.world);
    instance.motion[3] += fl_previous_origin - fl_origin;
    instance.previous_world[3].xyz += fl_previous_origin;
    if (previous_numbers.z != numbers.z) {  // The entity is new.
        instance.motion = mat4x3(0.0);
        instance.previous_world = instance.world;
        instance.previous_world[3].xyz += fl_origin;
    }
#ifdef NODE
    mat4 in_model = fl_palette_matrix(pose + 3 * node);
    instance.world *= in_model;
    instance.previous_world *= in_model;
    instance.motion *= in_model;
#endif
    instance.color = fl_texel(fl_colors + instance.row);
    instance.frame = 0;
#endif
    instance.joints = pose + 3 * deformation.x;
    instance.weights = pose + 3 * deformation.y;
    instance.morphs = deformation.z;
    return instance;
}
