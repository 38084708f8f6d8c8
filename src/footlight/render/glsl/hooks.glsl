// What hooks read and change.

struct Vertex {
    vec3 position;  // in the model, before skinning
    vec3 normal;
    vec2 uv;
    vec4 color;     // the object's own tint
    mat4 world;
    mat4 previous_world;  // as it was in the last frame drawn
    int frame;      // of a particle
};

struct Fragment {
    vec4 color;
    vec3 emissive;
    vec3 normal;    // in the world, as are the next two
    vec3 position;
    vec3 view;      // toward the eye
    vec2 uv;
    float metallic;
    float roughness;
};
