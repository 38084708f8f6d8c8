out vec4 fl_output;
#ifdef SPRITES
#define v_uv vec3(gl_PointCoord, 0.0)
#endif
#ifdef PICKING
uniform vec4 fl_pick;
#endif

#ifdef NORMAL_MAP
vec3 fl_apply_normal_map(vec3 normal, vec3 geometric_normal) {
#ifdef HAS_tangent
    vec3 tangent = fl_normalize(v_tangent.xyz - geometric_normal * dot(geometric_normal, v_tangent.xyz));
    vec3 bitangent = cross(geometric_normal, tangent) * v_tangent.w;
#else
    vec3 px = dFdx(v_position), py = dFdy(v_position);
    vec2 tx = dFdx(NORMAL_MAP_UV), ty = dFdy(NORMAL_MAP_UV);
    float handedness = tx.x * ty.y - ty.x * tx.y < 0.0 ? -1.0 : 1.0;
    vec3 tangent = fl_normalize(px * ty.y - py * tx.y) * handedness, bitangent = fl_normalize(px * ty.x - py * tx.x) * handedness;
    tangent = fl_normalize(tangent - geometric_normal * dot(geometric_normal, tangent));
    bitangent = cross(geometric_normal, tangent) * (dot(cross(geometric_normal, tangent), bitangent) < 0.0 ? -1.0 : 1.0);
#endif
    vec3 mapped = NORMAL_MAP.xyz * 2.0 - 1.0;
    // A map of two channels, such as BC5, leaves z to be reconstructed.
    if (mapped.z < 0.01) mapped.z = sqrt(max(1.0 - dot(mapped.xy, mapped.xy), 0.0));
    // A back face flips the whole tangent frame.
    float side = dot(normal, geometric_normal) < 0.0 ? -1.0 : 1.0;
    return fl_normalize((tangent * mapped.x + bitangent * mapped.y) * fl_material.z * side + normal * mapped.z);
}
#endif

void main() {
    Fragment f = Fragment(v_color, vec3(0.0), fl_normalize(v_normal), v_position, fl_normalize(fl_eye.xyz - v_position),
                          v_uv.xy, fl_material.x, fl_material.y);
#ifdef FLAT
    f.normal = fl_normalize(cross(dFdx(v_position), dFdy(v_position)));
#elif defined(TWO_SIDED)
    if (!gl_FrontFacing) f.normal = -f.normal;
#endif
    vec3 geometric_normal = f.normal, specular = vec3(0.0);
    float occlusion = 1.0;
#ifdef PER_PIXEL
    f.emissive = to_linear(fl_emissive.rgb) * fl_emissive.w;
#ifdef EMISSIVE_MAP
    f.emissive *= EMISSIVE_MAP.rgb;
#endif
#ifdef METALLIC_ROUGHNESS_MAP
    vec4 packed_map = METALLIC_ROUGHNESS_MAP;
    f.metallic *= packed_map.b;
    f.roughness *= packed_map.g;
#endif
#ifdef OCCLUSION_MAP
    occlusion = mix(1.0, OCCLUSION_MAP.r, fl_material.w);
#endif
#ifdef NORMAL_MAP
    f.normal = fl_apply_normal_map(f.normal, fl_normalize(v_normal));
#endif
#elif !defined(SHADING_UNLIT)
    float lit = 1.0;
#ifdef SHADOWS
    lit = fl_shadow_visibility(fl_lights[int(max(fl_counts.z, 0.0))], v_position, geometric_normal);
    f.color.rgb -= v_shadowed * (1.0 - lit);
#endif
#ifdef SPECULAR
    specular = v_specular * lit;
#endif
#endif

    vec4 diffuse = f.color, texel;
    STAGES
#ifdef FRAGMENT_HOOK
    fragment(f);
#endif
#ifdef ALPHA_TEST
    if (!(ALPHA_TEST)) discard;
#endif
    f.color *= v_tint;

#ifdef PICKING
    fl_output = fl_pick;
#elif defined(COLOR)
#ifdef PER_PIXEL
    f.roughness = clamp(f.roughness, 0.0, 1.0);
    vec3 color = min(fl_shade_pixel(f, geometric_normal, occlusion), 1e4);
#ifndef LINEAR
    color = to_display(color);
#endif
#else
    vec3 color = min(f.color.rgb + specular, max(v_tint.rgb, 1.0)) + f.emissive;
#ifdef LINEAR
    color = to_linear(color);
#endif
#endif
#ifdef FOG
    float depth = -(fl_view * vec4(v_position, 1.0)).z, optical_depth = depth * FOG.x;
    float transmittance = exp(FOG_COLOR.w == 2.0 ? -optical_depth : -optical_depth * optical_depth);
    if (FOG_COLOR.w == 1.0) transmittance = (FOG.z - depth) / max(FOG.z - FOG.y, 1e-6);
    vec3 fog_color = FOG_COLOR.rgb * FOG_COLOR_WEIGHT + FOG_NEUTRAL;
#ifdef LINEAR
    fog_color = to_linear(fog_color);
#endif
    color = mix(fog_color, color, clamp(transmittance, 0.0, 1.0));
#endif
    fl_output = vec4(color, clamp(f.color.a, 0.0, 1.0));
#endif
}
