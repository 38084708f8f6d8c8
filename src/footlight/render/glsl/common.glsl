// Included in every generated stage. render/frame.py and render/lights.py fill the blocks.
// Hooks share this namespace, so functions that are not for them start with fl_.

// Matrices in blocks are column-major: macOS reads a dynamically indexed row-major one as zero.
layout(std140) uniform View {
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
    vec4 direction;  // of travel; w: range
    vec4 display;    // sRGB colour times intensity; w: zone
    vec4 linear;     // w: -1, or if baked its channel
    vec4 cone;       // scale and offset of the cosine; first shadow map or -1; number of maps
    vec4 falloff;    // terms; w: 0 smooth, 1 linear, 2 polynomial
};

layout(std140) uniform fl_Environment {
    vec4 fl_ambient;    // sRGB; w: 1 if image-based lighting replaces it
    vec4 fl_fog_color;  // sRGB; w: 0 none, 1 linear, 2 exp, 3 exp2
    vec4 fl_fog;        // density, start, end
    vec4 fl_counts;     // lights; the sky's intensity; the first light with shadows or -1; 1 for the default sun
    Light fl_lights[MAX_LIGHTS];
};

const float PI = 3.14159265;

vec3 to_linear(vec3 color) {
    vec3 curve = pow((max(color, 0.0) + 0.055) / 1.055, vec3(2.4));
    return mix(color / 12.92, curve, step(0.04045, color));
}

vec3 to_display(vec3 color) {
    vec3 curve = 1.055 * pow(max(color, 1e-6), vec3(1.0 / 2.4)) - 0.055;
    return mix(color * 12.92, curve, step(0.0031308, color));
}

// Unlike normalize(), it gives zero and not NaN for a zero vector.
vec3 fl_normalize(vec3 vector) { return vector * inversesqrt(max(dot(vector, vector), 1e-30)); }

// Distance and cone attenuation of a point or spot light. `L` points toward the light.
float fl_attenuation(Light light, vec3 L, float distance) {
    float ratio = distance / max(light.direction.w, 1e-20);
    vec3 terms = light.falloff.xyz;
    float attenuation = (1.0 - ratio * ratio) * (1.0 - ratio * ratio);
    if (light.falloff.w == 1.0) attenuation = max(1.0 - distance / terms.x, 0.0);
    if (light.falloff.w == 2.0) attenuation = 1.0 / max(dot(terms, vec3(1.0, distance, distance * distance)), 1e-6);
    float cone = clamp(dot(-L, light.direction.xyz) * light.cone.x + light.cone.y, 0.0, 1.0);
    return ratio < 1.0 ? attenuation * cone * cone : 0.0;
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
