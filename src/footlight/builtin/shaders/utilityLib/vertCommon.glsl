// Placing vertices. The including shader declares viewProjMat itself.

uniform mat4 viewMat;
uniform mat4 worldMat;
uniform mat3 worldNormalMat;
uniform float modelScale;
uniform float nearPlane;
uniform float farPlane;

vec4 calcWorldPos(vec4 point) { return worldMat * vec4(point.xyz * modelScale, point.w); }

vec4 calcViewPos(vec4 worldPoint) { return viewMat * worldPoint; }

// For normals; the result is not of unit length.
vec3 calcWorldVec(vec3 direction) { return worldNormalMat * direction; }

mat3 calcTanToWorldMat(vec3 t, vec3 b, vec3 n) { return mat3(t, b, n); }

vec3 calcTanVec(vec3 direction, vec3 t, vec3 b, vec3 n) { return direction * mat3(t, b, n); }

float getWorldScale() { return modelScale; }

// The distance along the view for a value of the depth buffer.
float toLinearDepth(float depth) { return nearPlane * farPlane / mix(farPlane, nearPlane, depth); }

// Voxel models have no bones here.
float checkIsAnimated() { return 0.0; }
