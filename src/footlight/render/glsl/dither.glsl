// Returns noise to add before rounding to 8 bits: the R2 sequence, which has little low frequency.
// It is less than half a level, so a colour that 8 bits hold exactly is not changed.
float dither() {
    return (fract(dot(gl_FragCoord.xy, vec2(0.7548777, 0.5698403))) - 0.5) * 0.84 / 255.0;
}
