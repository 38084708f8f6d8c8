[[VS]]
#include "shaders/quad.glsl"

[[FS]]
void main() { gl_FragColor = vec4(0.0); }
