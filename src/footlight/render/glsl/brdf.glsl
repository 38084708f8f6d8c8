// The terms of the Cook-Torrance microfacet BRDF.
// A light's colour includes a factor of pi, so neither the Lambert term nor D divides by it.
// N, V, L and H are the normal, view, light and half vectors; a2 is roughness to the fourth power.

float fl_max3(vec3 v) { return max(v.x, max(v.y, v.z)); }

// The GGX (Trowbridge-Reitz) normal distribution.
// Walter et al. 2007, "Microfacet Models for Refraction through Rough Surfaces".
float fl_D_GGX(float NoH, float a2) {
    float d = NoH * NoH * (a2 - 1.0) + 1.0;
    return a2 / (d * d);
}

// Height-correlated Smith masking and shadowing, divided by 4 NoL NoV.
// Heitz 2014, "Understanding the Masking-Shadowing Function in Microfacet-Based BRDFs".
float fl_V_SmithGGXCorrelated(float NoV, float NoL, float a2) {
    return 0.5 / (NoL * sqrt(NoV * NoV * (1.0 - a2) + a2) + NoV * sqrt(NoL * NoL * (1.0 - a2) + a2));
}

// Fresnel reflectance, from f0 at normal incidence to f90 at grazing angles.
// Schlick 1994, "An Inexpensive BRDF Model for Physically-based Rendering".
vec3 fl_F_Schlick(vec3 f0, vec3 f90, float cosine) {
    return mix(f0, f90, pow(1.0 - clamp(cosine, 0.0, 0.9999), 5.0));
}

// The "Charlie" distribution of fibres, times Neubelt and Pettineo's visibility.
// Conty Estevez and Kulla 2017, "Production Friendly Microfacet Sheen BRDF".
float fl_sheen_lobe(float NoH, float NoV, float NoL, float roughness) {
    float power = 1.0 / (roughness * roughness);
    return (2.0 + power) * pow(max(1.0 - NoH * NoH, 1e-6), 0.5 * power) / (8.0 * (NoL + NoV - NoL * NoV));
}

// A ratio of biquadratics stands in for each table below. tools/fit_brdf.py finds the coefficients.
float fl_rational(float x, float y, mat3 numerator, mat3 denominator) {
    vec3 xs = vec3(1.0, x, x * x), ys = vec3(1.0, y, y * y);
    return clamp(dot(xs, numerator * ys) / dot(xs, denominator * ys), 0.0, 1.0);
}

// The split-sum environment term: one GGX bounce reflects f0 * x + f90 * y of even light.
// Karis 2013, "Real Shading in Unreal Engine 4".
vec2 fl_ggx_albedo(float NoV, float roughness) {
    float x = sqrt(clamp(NoV, 0.02, 1.0)), y = roughness * roughness;
    float white = fl_rational(x, y, mat3(0.95464, -5.4756, 11.454, 23.202, -42.308, 20.393, -22.565, 57.929, -37.546),
                                    mat3(1, -5.6927, 11.642, 23.828, -37.106, 13.4, -23.379, 53.411, -17.097));
    float black = fl_rational(x, y, mat3(1.0452, -2.0009, 0.91718, 5.3532, -9.9045, 4.7916, -1.4061, 0.47073, 0.84492),
                                    mat3(1, -2.2411, 2.8189, 22.146, -72.501, 66.506, 70.846, -30.551, -56.655));
    black *= 1.0 - x;
    return vec2(white - black, black);
}

// The share of even light that white sheen reflects.
float fl_sheen_albedo(float NoV, float roughness) {
    return fl_rational(clamp(NoV, 0.02, 1.0), roughness,
                       mat3(0.96659, -4.1877, 4.0302, -1.7682, 19.664, -28.705, 2.5844, 16.068, 4.7648),
                       mat3(1, -7.0828, 48.883, -1.7219, 4.0653, -67.418, 2.9128, 75.038, 43.184));
}
