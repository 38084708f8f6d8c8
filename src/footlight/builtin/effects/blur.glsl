uniform sampler2D source;
in vec2 uv;
out vec4 result;

// The mean of four bilinear reads around this pixel.
vec3 blurred() {
    vec3 offset = vec3(1.0, 1.0, -1.0) / vec2(textureSize(source, 0)).xyx;
    return (texture(source, uv + offset.xy).rgb + texture(source, uv - offset.xy).rgb
          + texture(source, uv + offset.zy).rgb + texture(source, uv - offset.zy).rgb) / 4.0;
}
