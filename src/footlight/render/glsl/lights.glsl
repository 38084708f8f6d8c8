// The lights, ambient light and fog of a view. render/lights.py fills them in.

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
