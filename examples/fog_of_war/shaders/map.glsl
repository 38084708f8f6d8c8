uniform vec4 map;  // Not in [[FX]], so it comes from the scene's environment.inputs.

vec2 onMap(vec3 point) { return (point.xz - map.xy) / map.zw; }
