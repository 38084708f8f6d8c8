// The terms of the Cook-Torrance microfacet BRDF.
// A light's colour includes a factor of pi, so neither the Lambert term nor D divides by it.
// N, V, L and H are the normal, view, light and half vectors; a2 is roughness to the fourth power.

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
