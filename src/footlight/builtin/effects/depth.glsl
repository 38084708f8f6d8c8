uniform sampler2D depth;
uniform mat4 camProjMat;

// The view-space position of the pixel at `coord` (0 to 1), for perspective or orthographic projection.
vec3 view_position(vec2 coord) {
    vec2 size = vec2(textureSize(depth, 0)), pixel = floor(clamp(coord, 0.0, 0.99999) * size);
    vec3 clip = vec3((pixel + 0.5) / size, texelFetch(depth, ivec2(pixel), 0).r) * 2.0 - 1.0;
    float z = (camProjMat[3][2] - clip.z * camProjMat[3][3]) / (clip.z * camProjMat[2][3] - camProjMat[2][2]);
    float w = camProjMat[2][3] * z + camProjMat[3][3];
    return vec3((clip.xy * w - camProjMat[2].xy * z - camProjMat[3].xy) / vec2(camProjMat[0][0], camProjMat[1][1]), z);
}
