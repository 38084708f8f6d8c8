uniform sampler2D source;
uniform vec4 region;  // left, bottom, width and height, from 0 to 1; a negative side flips

void main() { result = texture(source, region.xy + uv * region.zw); }
