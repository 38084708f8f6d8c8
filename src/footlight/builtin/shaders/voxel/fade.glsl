uniform vec4 alpha;  // w: opacity

void fragment(inout Fragment f) { f.color.a *= alpha.w; }
