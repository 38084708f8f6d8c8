uniform sampler2D source;

void main() { result = texture(source, uv); }
