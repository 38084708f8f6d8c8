uniform sampler2D source;
in vec2 uv;
out vec4 result;

// The mean of four bilinear reads around this pixel.
vec3 blurred() {
    vec3 reach = vec3(1.0, 1.0, -1.0) / vec2(textureSize(source, 0)).xyx;
    return (texture(source, uv + reach.xy).rgb + texture(source, uv - reach.xy).rgb
          + texture(source, uv + reach.zy).rgb + texture(source, uv - reach.zy).rgb) / 4.0;
}
