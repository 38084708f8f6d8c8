// Scales a texture into a layer of the array that rays read.

uniform sampler2D original;
out vec4 result;

void main() {
    result = texture(original, uv);
    result.rgb = to_display(result.rgb);
}
