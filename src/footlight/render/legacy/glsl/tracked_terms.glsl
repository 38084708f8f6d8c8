// The colours of a fixed-function material, with those that track the mesh's colours.

struct fl_Terms {
    vec4 diffuse;
    vec3 ambient, emissive, specular;
};

fl_Terms fl_tracked_terms(vec4 vertex_color) {
    vec4 diffuse = fl_material.color;
    vec3 ambient = fl_material.ambient, emissive = fl_material.emissive, specular = fl_material.specular;
#ifdef VERTEX_COLOR_DIFFUSE
    diffuse *= vertex_color;
#endif
#ifdef VERTEX_COLOR_AMBIENT
    ambient *= vertex_color.rgb;
#endif
#ifdef VERTEX_COLOR_SPECULAR
    specular *= vertex_color.rgb;
#endif
#ifdef VERTEX_COLOR_EMISSIVE
    emissive += vertex_color.rgb;
#endif
#if defined(VERTEX_COLOR_ALPHA) && !defined(VERTEX_COLOR_DIFFUSE)
    diffuse.a *= vertex_color.a;
#endif
    return fl_Terms(diffuse, ambient, emissive, specular);
}
