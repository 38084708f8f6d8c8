// What every generated stage knows. render/blocks.py fills the blocks.

layout(std140, row_major) uniform View {
    mat4 fl_view_projection;
    mat4 fl_view;
    vec4 fl_eye;  // w: the game's time
    vec4 fl_target_size;
};
#define fl_time fl_eye.w

#define DIRECTIONAL 0.0
#define POINT 1.0
#define SPOT 2.0

struct Light {
    vec4 position;   // w: type
    vec4 direction;  // the way it travels; w: range
    vec4 display;    // sRGB colour times intensity; w: zone
    vec4 linear;     // w: -1, or if baked its channel
    vec4 cone;       // scale and offset of the cosine; first shadow map or -1; number of maps
    vec4 falloff;    // terms; w: 0 smooth, 1 linear, 2 polynomial
};

layout(std140) uniform Surroundings {
    vec4 fl_ambient;    // sRGB; w: 1 where the sky lights the scene in its place
    vec4 fl_fog_color;  // sRGB; w: 0 none, 1 linear, 2 exp, 3 exp2
    vec4 fl_fog;        // density, start, end
    vec4 fl_counts;     // lights; the sky's intensity; the first light with shadows or -1; 1 for the default sun
    Light fl_lights[MAX_LIGHTS];
};

const float PI = 3.14159265;

vec3 to_linear(vec3 color) {
    vec3 curved = pow((max(color, 0.0) + 0.055) / 1.055, vec3(2.4));
    return mix(color / 12.92, curved, step(0.04045, color));
}

vec3 to_display(vec3 color) {
    vec3 curved = 1.055 * pow(max(color, 1e-6), vec3(1.0 / 2.4)) - 0.055;
    return mix(color * 12.92, curved, step(0.0031308, color));
}

vec3 unit(vec3 vector) { return vector * inversesqrt(max(dot(vector, vector), 1e-30)); }

// The share of a point or spot light that arrives from `distance` away along -`toward`.
float arriving(Light light, vec3 toward, float distance) {
    float reach = distance / max(light.direction.w, 1e-20);
    vec3 terms = light.falloff.xyz;
    float share = (1.0 - reach * reach) * (1.0 - reach * reach);
    if (light.falloff.w == 1.0) share = max(1.0 - distance / terms.x, 0.0);
    if (light.falloff.w == 2.0) share = 1.0 / max(dot(terms, vec3(1.0, distance, distance * distance)), 1e-6);
    float cone = clamp(dot(-toward, light.direction.xyz) * light.cone.x + light.cone.y, 0.0, 1.0);
    return reach < 1.0 ? share * cone * cone : 0.0;
}

// Hooks read and change these.
struct Vertex {
    vec3 position;  // in the model, before skinning
    vec3 normal;
    vec2 uv;
    vec4 color;     // the object's own tint
    mat4 world;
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
