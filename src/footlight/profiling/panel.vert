#version 330 core
uniform sampler2D quads;  // Three texels in a row for each; see canvas.py.
uniform vec2 picture;
out vec2 pixel;  // From the quad's top left.
flat out vec2 size;
flat out vec4 color;
flat out vec4 fill;

void main() {
    int quad = gl_VertexID / 6, corner = gl_VertexID % 3 + gl_VertexID % 6 / 3;
    int side = textureSize(quads, 0).x / 3;
    ivec2 first = ivec2(quad % side * 3, quad / side);
    vec4 box = texelFetch(quads, first, 0);
    color = texelFetch(quads, first + ivec2(1, 0), 0);
    fill = texelFetch(quads, first + ivec2(2, 0), 0);
    size = box.zw;
    pixel = vec2(corner & 1, corner >> 1) * size;
    gl_Position = vec4(((box.xy + pixel) / picture * 2.0 - 1.0) * vec2(1.0, -1.0), 0.0, 1.0);
}
