// For a pass that has a vertex program alone.
uniform sampler2D fl_first_unit;

void main() {
    gl_FragColor = vec4(1.0);
#ifdef COLOURED
    gl_FragColor = clamp(gl_Color, 0.0, 1.0);
#endif
#if defined(MAPPED) && defined(TEXTURED)
    gl_FragColor *= texture2D(fl_first_unit, gl_TexCoord[0].xy);
#endif
}
