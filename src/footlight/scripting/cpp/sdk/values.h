// Vectors and rotations. Angles are degrees.
#pragma once

#include <math.h>

#include <cmath>
#include <string>

namespace doriax {

enum class RotationOrder { XYZ, XZY, YXZ, YZX, ZXY, ZYX };

struct Angle {
    static constexpr float degToRad(float angle) { return angle * 0.017453292519943295f; }
    static constexpr float radToDeg(float angle) { return angle * 57.29577951308232f; }
    static constexpr float defaultToRad(float angle) { return degToRad(angle); }
    static constexpr float radToDefault(float angle) { return radToDeg(angle); }
    static constexpr float degToDefault(float angle) { return angle; }
    static constexpr float defaultToDeg(float angle) { return angle; }
};

namespace detail {

// What every size of vector can do, given its operator[].
template <class V, int N>
struct VectorOps {
    static constexpr int size = N;

    template <class F>
    static V each(F part) {
        V result;
        for (int i = 0; i < N; i++) result[i] = part(i);
        return result;
    }

    friend V operator+(const V& a, const V& b) { return each([&](int i) { return a[i] + b[i]; }); }
    friend V operator-(const V& a, const V& b) { return each([&](int i) { return a[i] - b[i]; }); }
    friend V operator*(const V& a, const V& b) { return each([&](int i) { return a[i] * b[i]; }); }
    friend V operator/(const V& a, const V& b) { return each([&](int i) { return a[i] / b[i]; }); }
    friend V operator*(const V& a, float b) { return a * V(b); }
    friend V operator*(float a, const V& b) { return V(a) * b; }
    friend V operator/(const V& a, float b) { return a / V(b); }
    friend V operator-(const V& a) { return a * -1.0f; }
    friend V& operator+=(V& a, const V& b) { return a = a + b; }
    friend V& operator-=(V& a, const V& b) { return a = a - b; }
    friend V& operator*=(V& a, const V& b) { return a = a * b; }
    friend V& operator*=(V& a, float b) { return a = a * b; }
    friend V& operator/=(V& a, float b) { return a = a / b; }
    friend bool operator!=(const V& a, const V& b) { return !(a == b); }
    friend bool operator==(const V& a, const V& b) {
        for (int i = 0; i < N; i++)
            if (a[i] != b[i]) return false;
        return true;
    }

    float dotProduct(const V& other) const {
        float sum = 0;
        for (int i = 0; i < N; i++) sum += self()[i] * other[i];
        return sum;
    }
    float squaredLength() const { return dotProduct(self()); }
    float length() const { return std::sqrt(squaredLength()); }
    float squaredDistance(const V& other) const { return (self() - other).squaredLength(); }
    float distance(const V& other) const { return (self() - other).length(); }
    V normalized() const { return length() > 0 ? self() / length() : self(); }
    V& normalize() { return static_cast<V&>(*this) = normalized(); }

    std::string toString() const {
        std::string text = "Vector" + std::to_string(N);
        for (int i = 0; i < N; i++) text += (i ? ", " : "(") + std::to_string(self()[i]);
        return text + ")";
    }

private:
    const V& self() const { return static_cast<const V&>(*this); }
};

}  // namespace detail

class Vector2 : public detail::VectorOps<Vector2, 2> {
public:
    float x = 0, y = 0;
    static const Vector2 ZERO, UNIT_X, UNIT_Y, UNIT_SCALE;

    constexpr Vector2() = default;
    constexpr Vector2(float x, float y) : x(x), y(y) {}
    constexpr explicit Vector2(float all) : x(all), y(all) {}
    float operator[](int i) const { return i ? y : x; }
    float& operator[](int i) { return i ? y : x; }
};

class Vector4;

class Vector3 : public detail::VectorOps<Vector3, 3> {
public:
    float x = 0, y = 0, z = 0;
    static const Vector3 ZERO, UNIT_X, UNIT_Y, UNIT_Z, UNIT_SCALE;

    constexpr Vector3() = default;
    constexpr Vector3(float x, float y, float z) : x(x), y(y), z(z) {}
    constexpr explicit Vector3(float all) : x(all), y(all), z(all) {}
    constexpr Vector3(const Vector2& v, float z) : x(v.x), y(v.y), z(z) {}
    explicit Vector3(const Vector4& v);
    float operator[](int i) const { return i == 0 ? x : i == 1 ? y : z; }
    float& operator[](int i) { return i == 0 ? x : i == 1 ? y : z; }

    Vector3 crossProduct(const Vector3& v) const { return {y * v.z - z * v.y, z * v.x - x * v.z, x * v.y - y * v.x}; }
    Vector3 reflect(const Vector3& normal) const { return *this - normal * (2 * dotProduct(normal)); }
};

class Vector4 : public detail::VectorOps<Vector4, 4> {
public:
    float x = 0, y = 0, z = 0, w = 0;
    static const Vector4 ZERO, UNIT_X, UNIT_Y, UNIT_Z, UNIT_W, UNIT_SCALE;

    constexpr Vector4() = default;
    constexpr Vector4(float x, float y, float z, float w) : x(x), y(y), z(z), w(w) {}
    constexpr explicit Vector4(float all) : x(all), y(all), z(all), w(all) {}
    constexpr Vector4(const Vector3& v, float w) : x(v.x), y(v.y), z(v.z), w(w) {}
    float operator[](int i) const { return i == 0 ? x : i == 1 ? y : i == 2 ? z : w; }
    float& operator[](int i) { return i == 0 ? x : i == 1 ? y : i == 2 ? z : w; }
};

inline Vector3::Vector3(const Vector4& v) : x(v.x), y(v.y), z(v.z) {}
inline const Vector2 Vector2::ZERO, Vector2::UNIT_X(1, 0), Vector2::UNIT_Y(0, 1), Vector2::UNIT_SCALE(1);
inline const Vector3 Vector3::ZERO, Vector3::UNIT_X(1, 0, 0), Vector3::UNIT_Y(0, 1, 0),
    Vector3::UNIT_Z(0, 0, 1), Vector3::UNIT_SCALE(1);
inline const Vector4 Vector4::ZERO, Vector4::UNIT_X(1, 0, 0, 0), Vector4::UNIT_Y(0, 1, 0, 0),
    Vector4::UNIT_Z(0, 0, 1, 0), Vector4::UNIT_W(0, 0, 0, 1), Vector4::UNIT_SCALE(1);

class Quaternion {
public:
    float w = 1, x = 0, y = 0, z = 0;
    static const Quaternion IDENTITY;

    constexpr Quaternion() = default;
    constexpr Quaternion(float w, float x, float y, float z) : w(w), x(x), y(y), z(z) {}
    Quaternion(float x, float y, float z) { fromEulerAngles(x, y, z); }
    Quaternion(float x, float y, float z, RotationOrder order) { fromEulerAngles(x, y, z, order); }
    Quaternion(float angle, const Vector3& axis) { fromAngleAxis(angle, axis); }

    void fromAngleAxis(float angle, const Vector3& axis) {
        float half = Angle::degToRad(angle) / 2, sine = std::sin(half);
        *this = {std::cos(half), axis.x * sine, axis.y * sine, axis.z * sine};
    }

    void fromEulerAngles(float x, float y, float z, RotationOrder order = RotationOrder::ZYX) {
        Quaternion turns[] = {{x, Vector3::UNIT_X}, {y, Vector3::UNIT_Y}, {z, Vector3::UNIT_Z}};
        const int* at = AXES[int(order)];
        *this = turns[at[0]] * (turns[at[1]] * turns[at[2]]);
    }

    Vector3 getEulerAngles(RotationOrder order = RotationOrder::ZYX) const {
        auto [i, j, k] = AXES[int(order)];
        Vector3 columns[] = {xAxis(), yAxis(), zAxis()}, angles;
        float sign = j == (i + 1) % 3 ? 1 : -1, cosine = std::hypot(columns[i][i], columns[j][i]);
        angles[j] = std::atan2(sign * columns[k][i], cosine);
        if (cosine > 1e-4f) {
            angles[i] = std::atan2(-sign * columns[k][j], columns[k][k]);
            angles[k] = std::atan2(-sign * columns[j][i], columns[i][i]);
        } else {
            angles[i] = std::atan2(sign * columns[j][k], columns[j][j]);
        }
        return angles * Angle::radToDeg(1);
    }

    Quaternion operator*(const Quaternion& b) const {
        return {w * b.w - x * b.x - y * b.y - z * b.z, w * b.x + x * b.w + y * b.z - z * b.y,
                w * b.y + y * b.w + z * b.x - x * b.z, w * b.z + z * b.w + x * b.y - y * b.x};
    }
    Vector3 operator*(const Vector3& v) const {
        Vector3 axis(x, y, z), twice = axis.crossProduct(v) * 2;
        return v + twice * w + axis.crossProduct(twice);
    }
    Quaternion operator*(float f) const { return {w * f, x * f, y * f, z * f}; }
    friend Quaternion operator*(float f, const Quaternion& q) { return q * f; }
    Quaternion operator+(const Quaternion& b) const { return {w + b.w, x + b.x, y + b.y, z + b.z}; }
    Quaternion operator-(const Quaternion& b) const { return *this + -b; }
    Quaternion operator-() const { return *this * -1.0f; }
    bool operator==(const Quaternion& b) const { return w == b.w && x == b.x && y == b.y && z == b.z; }
    bool operator!=(const Quaternion& b) const { return !(*this == b); }

    float dot(const Quaternion& b) const { return w * b.w + x * b.x + y * b.y + z * b.z; }
    Quaternion normalized() const { return *this * (1 / std::sqrt(dot(*this))); }
    Quaternion& normalize() { return *this = normalized(); }
    Quaternion inverse() const { return Quaternion(w, -x, -y, -z) * (1 / dot(*this)); }
    Vector3 xAxis() const { return *this * Vector3::UNIT_X; }
    Vector3 yAxis() const { return *this * Vector3::UNIT_Y; }
    Vector3 zAxis() const { return *this * Vector3::UNIT_Z; }
    std::string toString() const { return "Quaternion" + Vector4(w, x, y, z).toString().substr(7); }

    static Quaternion slerp(float t, const Quaternion& a, Quaternion b) {
        if (a.dot(b) < 0) b = -b;
        if (a.dot(b) > 0.9995f) return (a * (1 - t) + b * t).normalized();
        float angle = std::acos(a.dot(b));
        return (a * std::sin((1 - t) * angle) + b * std::sin(t * angle)) * (1 / std::sin(angle));
    }

private:
    static constexpr int AXES[6][3] = {{0, 1, 2}, {0, 2, 1}, {1, 0, 2}, {1, 2, 0}, {2, 0, 1}, {2, 1, 0}};
};

inline const Quaternion Quaternion::IDENTITY;

}  // namespace doriax
