// Replaces OgreUnifiedShader.h: the macros that shaders written for it rely on.
// The macros for inputs, outputs, samplers and uniform lists are written out by the reader.
#ifndef FOOTLIGHT_OGRE_UNIFIED
#define FOOTLIGHT_OGRE_UNIFIED

#define MAIN_PARAMETERS
#define MAIN_DECLARATION void main()
#define OGRE_UNIFORMS_BEGIN
#define OGRE_UNIFORMS_END
#define STATIC

#define float32_t float
#define f32vec2 vec2
#define f32vec3 vec3
#define f32vec4 vec4
#define vec2_splat(value) vec2(value)
#define vec3_splat(value) vec3(value)
#define vec4_splat(value) vec4(value)

#define saturate(value) clamp(value, 0.0, 1.0)
#define mul(left, right) ((left) * (right))
#define mtxFromCols(first, second, third) mat3(first, second, third)
#define shadow2D texture
#define shadow2DProj textureProj

mat3 mtxFromRows(vec3 top, vec3 middle, vec3 bottom) {
    return transpose(mat3(top, middle, bottom));
}

mat4 mtxFromRows(vec4 first, vec4 second, vec4 third, vec4 fourth) {
    return transpose(mat4(first, second, third, fourth));
}

#endif
