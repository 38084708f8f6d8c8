uniform vec4 wind;  // x: how far a plant leans for its height; y: how fast

void vertex(inout Vertex v) {
    float gust = sin(fl_time * wind.y + v.position.x * 0.8 + v.position.z * 0.5);
    v.position.x += gust * wind.x * v.position.y;
}

// Blades are lit as the ground is, so that they blend into it.
void fragment(inout Fragment f) { f.normal = vec3(0.0, 1.0, 0.0); }
