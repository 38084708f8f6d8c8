// The ambient light, sky and fog of a scene. render/lights.py fills them in.

layout(std140) uniform fl_Environment {
    vec3 fl_ambient;        // sRGB
    float fl_sky_lighting;  // 1 if image-based lighting replaces the ambient colour, else 0
    vec4 fl_fog_color;      // sRGB; w: 0 none, 1 linear, 2 exp, 3 exp2
    vec4 fl_fog;            // density, start, end
    vec3 fl_sun_direction;  // of the first directional light's travel
    float fl_sky_intensity;
    vec3 fl_sun_color;      // linear, times intensity; black without such a light
};
