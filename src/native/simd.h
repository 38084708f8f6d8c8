/* Four floats in a register: NEON, SSE2, or else plain C. */
#pragma once

#include "native.h"

/* `min4` and `max4` give their second argument where the first is NaN. */
#if defined(__aarch64__) || defined(_M_ARM64)
#include <arm_neon.h>
typedef float32x4_t Float4;
#define load4 vld1q_f32
#define store4 vst1q_f32
#define splat4 vdupq_n_f32
#define add4 vaddq_f32
#define sub4 vsubq_f32
#define mul4 vmulq_f32
#define min4 vminnmq_f32
#define max4 vmaxnmq_f32
static inline void load_transposed(const float *rows, Float4 out[4]) {
    const float32x4x4_t columns = vld4q_f32(rows);
    for (int i = 0; i < 4; i++) out[i] = columns.val[i];
}
static inline Float4 difference4(const double *a, const double *b) {
    const float64x2_t z = vcombine_f64(vsub_f64(vld1_f64(a + 2), vld1_f64(b + 2)), vdup_n_f64(0));
    return vcvt_high_f32_f64(vcvt_f32_f64(vsubq_f64(vld1q_f64(a), vld1q_f64(b))), z);
}
#elif defined(__SSE2__) || defined(_M_X64)
#include <emmintrin.h>
typedef __m128 Float4;
#define load4 _mm_loadu_ps
#define store4 _mm_storeu_ps
#define splat4 _mm_set1_ps
#define add4 _mm_add_ps
#define sub4 _mm_sub_ps
#define mul4 _mm_mul_ps
#define min4 _mm_min_ps
#define max4 _mm_max_ps
static inline void load_transposed(const float *rows, Float4 out[4]) {
    for (int i = 0; i < 4; i++) out[i] = load4(rows + 4 * i);
    _MM_TRANSPOSE4_PS(out[0], out[1], out[2], out[3]);
}
static inline Float4 difference4(const double *a, const double *b) {
    const __m128d xy = _mm_sub_pd(_mm_loadu_pd(a), _mm_loadu_pd(b)), z = _mm_sub_sd(_mm_load_sd(a + 2), _mm_load_sd(b + 2));
    return _mm_movelh_ps(_mm_cvtpd_ps(xy), _mm_cvtpd_ps(z));
}
#else
typedef struct {
    float at[4];
} Float4;
#define LANES(name, parameters, value)             \
    static inline Float4 name parameters {         \
        Float4 out;                                \
        for (int i = 0; i < 4; i++) out.at[i] = value; \
        return out;                                \
    }
LANES(load4, (const float *a), a[i])
LANES(splat4, (float a), a)
LANES(add4, (Float4 a, Float4 b), a.at[i] + b.at[i])
LANES(sub4, (Float4 a, Float4 b), a.at[i] - b.at[i])
LANES(mul4, (Float4 a, Float4 b), a.at[i] * b.at[i])
LANES(min4, (Float4 a, Float4 b), smaller(a.at[i], b.at[i]))
LANES(max4, (Float4 a, Float4 b), larger(a.at[i], b.at[i]))
LANES(difference4, (const double *a, const double *b), i < 3 ? a[i] - b[i] : 0)
static inline void store4(float *out, Float4 a) { memcpy(out, &a, sizeof a); }
static inline void load_transposed(const float *rows, Float4 out[4]) {
    for (int i = 0; i < 16; i++) out[i % 4].at[i / 4] = rows[i];
}
#endif
