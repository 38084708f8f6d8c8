// Added to a target, it sets alpha to 1 and leaves the colour.
void main() { result = vec4(0.0, 0.0, 0.0, 1.0); }
