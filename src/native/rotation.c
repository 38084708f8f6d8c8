/* Quaternions and Euler angles. */
#include "native.h"

/* The sine and cosine of half an angle. Reducing degrees is exact, and what is left needs only a
 * short Taylor series: this is several times as quick as the C library, and as accurate. */
static inline void half_sincos(double degrees, double *sine, double *cosine) {
    if (!(fabs(degrees) < 1e9)) degrees = fmod(degrees, 720);
    if (!degrees || isnan(degrees)) {
        *sine = degrees + 0.0, *cosine = 1 + degrees;
        return;
    }
    const int quarters = (int)(degrees * (1.0 / 180) + copysign(0.5, degrees));
    const double x = (degrees - 180.0 * quarters) * (DEGREE / 2), z = x * x;
    const double s = x + x * z * (-1.0 / 6 + z * (1.0 / 120 + z * (-1.0 / 5040 + z * (1.0 / 362880 + z * (-1.0 / 39916800 +
                     z * (1.0 / 6227020800 + z * (-1.0 / 1307674368000 + z * (1.0 / 355687428096000))))))));
    const double c = 1 + z * (-0.5 + z * (1.0 / 24 + z * (-1.0 / 720 + z * (1.0 / 40320 + z * (-1.0 / 3628800 +
                     z * (1.0 / 479001600 + z * (-1.0 / 87178291200 + z * (1.0 / 20922789888000))))))));
    const double odd = quarters & 1, even = 1 - odd, sign = 1 - (quarters & 2); /* Branches would be mispredicted. */
    *sine = sign * (even * s + odd * c) + 0.0, *cosine = sign * (even * c - odd * s) + 0.0;
}

void quat_from_euler(const double euler[3], double out[4]) {
    double c[3], s[3];
    for (int i = 0; i < 3; i++) half_sincos(euler[i], s + i, c + i);
    out[0] = s[0] * c[1] * c[2] - c[0] * s[1] * s[2];
    out[1] = c[0] * s[1] * c[2] + s[0] * c[1] * s[2];
    out[2] = c[0] * c[1] * s[2] - s[0] * s[1] * c[2];
    out[3] = c[0] * c[1] * c[2] + s[0] * s[1] * s[2];
}

static double tidy(double degrees) {
    double angle = round(remainder(degrees, 360) * 1e9) / 1e9;
    return angle == -180 ? 180 : angle + 0.0; /* Adding zero clears the sign of -0. */
}

void quat_to_euler(const double q[4], double euler[3]) {
    /* Half the sum and half the difference of X and Z; at a pole one of them is free. */
    double a = q[3] - q[1], b = q[0] + q[2], c = q[3] + q[1], d = q[2] - q[0];
    double along = hypot(a, b), across = hypot(c, d);
    double sum = atan2(b, a) / DEGREE, difference = atan2(d, c) / DEGREE;
    if (along < 1e-9) sum = euler[2] - difference;
    if (across < 1e-9) difference = euler[2] - sum;
    double x = sum - difference, y = 2 * atan2(across, along) / DEGREE - 90, z = sum + difference;
    /* Every rotation has two spellings. The one with X and Z nearer the old ones keeps a turn
     * about Y reading as (0, 120, 0) and not (180, 60, 180). */
    if (fabs(remainder(x - euler[0], 360)) + fabs(remainder(z - euler[2], 360)) > 180 + 1e-6)
        x += 180, y = 180 - y, z += 180;
    euler[0] = tidy(x), euler[1] = tidy(y), euler[2] = tidy(z);
}

void quat_multiply(const double a[4], const double b[4], double out[4]) {
    double product[4] = {
        a[3] * b[0] + a[0] * b[3] + a[1] * b[2] - a[2] * b[1],
        a[3] * b[1] - a[0] * b[2] + a[1] * b[3] + a[2] * b[0],
        a[3] * b[2] + a[0] * b[1] - a[1] * b[0] + a[2] * b[3],
        a[3] * b[3] - a[0] * b[0] - a[1] * b[1] - a[2] * b[2],
    };
    memcpy(out, product, sizeof product);
}

void quat_turn(const double q[4], const double v[3], double out[3]) {
    const double x = v[0], y = v[1], z = v[2];
    const double t[3] = {2 * (q[1] * z - q[2] * y), 2 * (q[2] * x - q[0] * z), 2 * (q[0] * y - q[1] * x)};
    out[0] = t[0] * q[3] + (q[1] * t[2] - q[2] * t[1]) + x;
    out[1] = t[1] * q[3] + (q[2] * t[0] - q[0] * t[2]) + y;
    out[2] = t[2] * q[3] + (q[0] * t[1] - q[1] * t[0]) + z;
}

void quat_facing(const double forward[3], double out[4]) {
    const double x = forward[0], y = forward[1], z = forward[2];
    const double pitch = y ? atan2(y, sqrt(x * x + z * z)) : 0, yaw = atan2(0 - x, 0 - z);
    quat_from_euler((double[]){pitch / DEGREE, yaw / DEGREE, 0}, out);
}

bool quat_normalise(double q[4]) {
    double length = sqrt(q[0] * q[0] + q[1] * q[1] + q[2] * q[2] + q[3] * q[3]);
    if (!(length > 0 && isfinite(length))) {
        PyErr_SetString(PyExc_ValueError, "an orientation must be finite and not all zero");
        return false;
    }
    for (int i = 0; i < 4; i++) q[i] /= length;
    return true;
}

static double cross_length(const double a[3], const double b[3], double out[3]) {
    for (int i = 0; i < 3; i++) out[i] = a[(i + 1) % 3] * b[(i + 2) % 3] - a[(i + 2) % 3] * b[(i + 1) % 3];
    return sqrt(out[0] * out[0] + out[1] * out[1] + out[2] * out[2]);
}

PyObject *fill_view_matrix(PyObject *module, PyObject *args) {
    PyObject *target, *given[3];
    double eye[3], up[3], m[4][4] = {[3][3] = 1}, *x = m[0], *y = m[1], *z = m[2];
    Py_buffer view;
    if (!PyArg_UnpackTuple(args, "fill_view_matrix", 4, 4, &target, given, given + 1, given + 2) ||
        !read_numbers(given[0], eye, 3, "eye") || !read_numbers(given[1], z, 3, "forward") || !read_numbers(given[2], up, 3, "up"))
        return NULL;
    double length = -sqrt(z[0] * z[0] + z[1] * z[1] + z[2] * z[2]);
    for (int i = 0; i < 3; i++) z[i] = length ? z[i] / length : i == 2;
    /* Looking straight along `up` leaves the roll open; the later axes then settle it. */
    const double ups[3][3] = {{up[0], up[1], up[2]}, {0, 0, z[1] > 0 ? -1 : 1}, {0, 1, 0}};
    for (int i = 0; i < 3 && !((length = cross_length(ups[i], z, x)) > 1e-9);) i++;
    for (int i = 0; i < 3; i++) x[i] /= length;
    cross_length(z, x, y);
    for (int i = 0; i < 3; i++) m[i][3] = -(m[i][0] * eye[0] + m[i][1] * eye[1] + m[i][2] * eye[2]);
    const Py_ssize_t count = get_records(target, &view, sizeof m, true);
    if (count < 0) return NULL;
    if (count) memcpy(view.buf, m, sizeof m);
    PyBuffer_Release(&view);
    Py_RETURN_NONE;
}
