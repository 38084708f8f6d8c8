// Chequered tiles, and a ring around the middle.
void fragment(inout Fragment f) {
    vec2 place = f.position.xz, wave = sin(place * 1.5708);
    vec2 side = clamp(wave / fwidth(wave), -1.0, 1.0);
    f.color.rgb *= 0.85 + 0.15 * side.x * side.y;
    float ring = abs(length(place) - 3.0);
    f.emissive += vec3(0.9, 0.5, 1.0) * (1.0 - smoothstep(0.05, 0.05 + length(fwidth(place)), ring));
}
