uniform vec4 glossy;  // z: how tight the highlight is; w: how much of it shows

void fragment(inout Fragment f) {
  f.roughness = mix(f.roughness, 0.6 * (1.0 - clamp(glossy.z, 0.0, 0.9)), clamp(glossy.w, 0.0, 1.0));
}
