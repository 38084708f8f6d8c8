// The ambient light, sky and fog of a scene. render/lights.py fills them in.

layout(std140) uniform fl_Environment {
    vec3 fl_ambient;        // sRGB
    float fl_sky_lighting;  // 1 if image-based lighting replaces the ambient colour, else 0
    vec4 fl_fog_color;      // sRGB; w: 0 none, 1 linear, 2 exp, 3 exp2
    vec4 fl_fog;            // density, start, end
    vec3 fl_sun_direction;  // of the first directional light's travel
    float fl_sky_intensity;
    vec3 fl_sun_color;      // linear, times intensity; black without such a light
    float fl_starlight;
    // The built-in sky's colours, times its intensity; see render/daylight.py.
    vec3 fl_sky_zenith, fl_sky_horizon, fl_sky_glow, fl_sky_mean, fl_sky_ground;
    float fl_panorama_scale;  // from fl_sky's values to radiance
    vec2 fl_panorama_size;    // of fl_sky's sharp tile
    vec2 fl_sun_azimuth;      // x and z of the level unit vector toward the sun
};

// Returns some light of the sky, or the ambient colour if the scene has one in its place.
vec3 fl_sky_or_ambient(vec3 sky) { return mix(to_linear(fl_ambient), sky, fl_sky_lighting); }
