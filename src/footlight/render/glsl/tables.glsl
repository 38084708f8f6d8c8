// The tables of objects, materials, poses and morph targets. render/tables.py fills them.

uniform isamplerBuffer fl_tables;

// The texel at which each table starts.
layout(std140) uniform fl_Tables {
    int fl_offsets, fl_bases, fl_colors, fl_inputs, fl_previous_offsets, fl_previous_bases, fl_palette;
    vec3 fl_previous_origin;
};

vec4 fl_texel(int index) { return intBitsToFloat(texelFetch(fl_tables, index)); }

// Where the instance being drawn has its values.
int fl_material_texel = 0, fl_inputs_texel = 0;
#ifdef OWN_VALUES
#define fl_values_texel fl_inputs_texel
#else
#define fl_values_texel fl_material_texel
#endif

// A texel of a hook's input: the object's own if it has one, else the material's.
// `own` is its first texel among the object's inputs, or negative, and how many texels it has.
vec4 fl_hook_input(vec2 own, int texel, vec4 shared_value) {
    if (own.x < 0.0) return shared_value;
    return texel < int(own.y) ? fl_texel(fl_inputs_texel + int(own.x) + texel) : vec4(0.0);
}
