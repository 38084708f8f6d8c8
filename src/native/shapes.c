/* The triangles of boxes: rectangles, letters and rounded corners, and where they fall in pixels. */
#include "interface.h"

#define CORNER_POINTS 9
#define OUTLINE (4 * CORNER_POINTS)
#define WHITE_TEXEL 2
#define QUARTER_TURN 1.57079632679489661923

typedef struct {
    float sides[4], region[4]; /* Left, top, right and bottom. */
    float line_top, colored;   /* For letters. */
} Quad;

typedef struct {
    float left, top, u, v, width, height, colored;
} Glyph;

typedef struct {
    float inset, color[4];
} Ring;

void free_drawing(Box *box) {
    for (int i = 0; box->drawing && i <= 4; i++) {
        Shape *shape = i < 4 ? box->drawing->shapes[i] : box->drawing->clipped;
        if (shape) free(shape->vertices), free(shape->indices), free(shape);
    }
    free(box->drawing);
}

PyObject *tree_invalidate(BoxTree *tree, PyObject *args) {
    int number;
    if (!PyArg_ParseTuple(args, "i", &number) || !check_box(tree, number)) return NULL;
    Box *box = tree->boxes + number;
    for (int i = 0; box->drawing && i < 4; i++)
        if (box->drawing->shapes[i]) box->drawing->shapes[i]->valid = false;
    box->unprojected = true, tree->version++;
    Py_RETURN_NONE;
}

/* Tells whether a shape lies wholly outside a picture, even if it were a pixel larger. */
static bool is_outside(const Shape *shape, const double *matrix, const double picture[2]) {
    for (int i = 0; i < shape->piece_count; i++)
        if (shape->pieces[i].texture < 0) return false; /* A game's own material may move vertices. */
    const double x = (shape->low[0] + shape->high[0]) / 2, y = (shape->low[1] + shape->high[1]) / 2;
    for (int i = 0; i < 2; i++, matrix += 3) {
        const double centre = matrix[0] * x + matrix[1] * y + matrix[2];
        const double reach = fabs(matrix[0]) * (shape->high[0] - x + 2) + fabs(matrix[1]) * (shape->high[1] - y + 2);
        if (centre + reach < 0 || centre - reach > picture[i]) return true;
    }
    return false;
}

/* Tells whether a box is over a picture's length outside it, which no shadow or outline spans. */
static bool is_remote(const double size[2], double overhang, const double *matrix, const double picture[2]) {
    const double margin = overhang + fmax(picture[0], picture[1]);
    for (int i = 0; i < 2; i++, matrix += 3) {
        const double centre = (matrix[0] * size[0] + matrix[1] * size[1]) / 2 + matrix[2];
        const double reach = fabs(matrix[0]) * (size[0] / 2 + margin) + fabs(matrix[1]) * (size[1] / 2 + margin);
        if (centre + reach < 0 || centre - reach > picture[i]) return true;
    }
    return false;
}

/* Chooses a box's shape. Returns 1 if that is empty and to be filled, and -1 with no memory. */
static int project(BoxTree *tree, Box *box, const BoxLayout *layout) {
    if (!box->drawing && !(box->drawing = calloc(1, sizeof *box->drawing))) return -1;
    Drawing *drawing = box->drawing;
    const double *texture = tree->layouts[box->area].texture, scale = texture[0] ? 1 : tree->projection[0];
    const double picture[2] = {fmax(texture[0], tree->projection[1]), fmax(texture[1], tree->projection[2])};
    double m[6], size[2];
    to_pixels(layout, scale, m, size);
    for (int i = 0; i < 6; i++) drawing->matrix[i] = (float)m[i];
    drawing->opacity = (float)layout->total_opacity;
    for (int i = 0; i < drawing->piece_count; i++) drawing->allocations[i].moved = true;
    if ((drawing->culled = !(fabs(size[0]) + fabs(size[1]) < 1e18))) return 0;
    const Shape *old = drawing->whole, *drawn = drawing->current;
    const bool similar = old && old->valid && fabs(old->size[0] - size[0]) <= 1 && fabs(old->size[1] - size[1]) <= 1;
    const bool starts_inside = 0 <= m[2] && m[2] <= picture[0] && 0 <= m[5] && m[5] <= picture[1];
    drawing->culled = !starts_inside && (similar ? is_outside(old, m, picture) : is_remote(size, layout->overhang * scale, m, picture));
    if (drawing->culled) return 0;
    Shape **slot = drawing->shapes + ((int64_t)size[0] & 1) + 2 * ((int64_t)size[1] & 1);
    if (!*slot && !(*slot = calloc(1, sizeof **slot))) return -1;
    Shape *shape = drawing->current = drawing->whole = *slot;
    const bool ready = shape->valid && shape->size[0] == size[0] && shape->size[1] == size[1];
    if (ready && box->clipper && !clip_drawing(tree, box, m, scale)) return -1;
    const bool reshaped = !ready || shape != drawn || shape != drawing->current;
    for (int i = 0; i < drawing->piece_count; i++) drawing->allocations[i].reshaped |= reshaped;
    if (ready) return 0;
    shape->valid = true, shape->piece_count = shape->vertex_count = shape->index_count = 0;
    for (int i = 0; i < 2; i++) shape->size[i] = size[i], shape->low[i] = shape->high[i] = 0;
    box->unprojected = true; /* To be culled once it is filled. */
    return 1;
}

PyObject *tree_project(BoxTree *tree, PyObject *args) {
    double wanted[3];
    PyObject *empty = PyArg_ParseTuple(args, "ddd", wanted, wanted + 1, wanted + 2) ? PyList_New(0) : NULL;
    if (!empty) return NULL;
    const bool all = memcmp(wanted, tree->projection, sizeof wanted);
    memcpy(tree->projection, wanted, sizeof wanted);
    tree->batched_version = 0;
    order_boxes(tree);
    for (int32_t i = 0; empty && i < tree->order_count; i++) {
        const int32_t number = tree->order[i];
        Box *box = tree->boxes + number;
        if (!(box->unprojected || all)) continue;
        if (i + LOOKAHEAD < tree->order_count)
            prefetch_boxes(tree->boxes + tree->order[i + LOOKAHEAD], tree->boxes + tree->order[i + LOOKAHEAD / 2]);
        /* One that is hidden is composed, and so projected, when it comes to show. */
        box->unprojected = false, box->projected = true;
        if (!box->shown || !tree->layouts[number].total_opacity) continue;
        const int result = project(tree, box, tree->layouts + number);
        if (result < 0) PyErr_NoMemory(), append_new(&empty, NULL);
        if (result <= 0) continue;
        const double width = box->drawing->current->size[0], height = box->drawing->current->size[1];
        append_new(&empty, PyLong_FromLong(number));
        append_new(&empty, PyFloat_FromDouble(width));
        append_new(&empty, PyFloat_FromDouble(height));
    }
    return empty;
}

/* Returns a box's shape with room for more triangles, and the piece that they join, or NULL. */
static Shape *extend(BoxTree *tree, int number, long long texture, Py_ssize_t vertices, Py_ssize_t indices, Piece **piece) {
    if (!check_box(tree, number)) return NULL;
    Drawing *drawing = tree->boxes[number].drawing;
    Shape *shape = drawing ? drawing->current : NULL;
    const bool joins = shape && shape->piece_count && shape->pieces[shape->piece_count - 1].texture == texture;
    if (!shape || (!joins && shape->piece_count == MAX_PIECES))
        return PyErr_Format(PyExc_ValueError, "box %d has no room for a piece", number), NULL;
    if (!reserve(&shape->vertices, &shape->vertex_capacity, shape->vertex_count + vertices, sizeof *shape->vertices) ||
        !reserve(&shape->indices, &shape->index_capacity, shape->index_count + indices, sizeof *shape->indices))
        return NULL;
    if (!joins) shape->pieces[shape->piece_count++] = (Piece){texture, shape->vertex_count, 0, shape->index_count, 0};
    *piece = shape->pieces + shape->piece_count - 1;
    tree->batched_version = 0, tree->boxes[number].projected = true;
    return shape;
}

static inline void push_vertex(Shape *shape, Piece *piece, float x, float y, float u, float v, const float c[4]) {
    shape->vertices[shape->vertex_count++] = (BoxVertex){x, y, u, v, {c[0], c[1], c[2], c[3]}, {0, 0, 1, 1}};
    piece->vertices++;
    shape->low[0] = smaller(shape->low[0], x), shape->high[0] = larger(shape->high[0], x);
    shape->low[1] = smaller(shape->low[1], y), shape->high[1] = larger(shape->high[1], y);
}

static inline void push_triangle(Shape *shape, Piece *piece, uint32_t first, uint32_t a, uint32_t b, uint32_t c) {
    uint32_t *out = shape->indices + shape->index_count;
    out[0] = first + a, out[1] = first + b, out[2] = first + c;
    shape->index_count += 3, piece->indices += 3;
}

/* Only letters have a line height: their colour runs to `bottom`, unless they have their own. */
static PyObject *add_quads(BoxTree *tree, int number, long long texture, const char *bytes, Py_ssize_t length,
                           const float top[4], const float bottom[4], float line_height, float shift) {
    static const int CORNERS[4][2] = {{0, 1}, {2, 1}, {2, 3}, {0, 3}};
    const Py_ssize_t count = length / sizeof(Quad);
    Piece *piece;
    if (!count) Py_RETURN_NONE;
    Shape *shape = extend(tree, number, texture, 4 * count, 6 * count, &piece);
    if (!shape) return NULL;
    for (Py_ssize_t i = 0; i < count; i++) {
        Quad quad;
        memcpy(&quad, bytes + i * sizeof quad, sizeof quad);
        push_triangle(shape, piece, piece->vertices, 0, 2, 1), push_triangle(shape, piece, piece->vertices, 0, 3, 2);
        for (int corner = 0; corner < 4; corner++) {
            const int x = CORNERS[corner][0], y = CORNERS[corner][1];
            const float down = line_height ? smaller(larger((quad.sides[y] - quad.line_top) / line_height, 0), 1) : 0;
            float color[4];
            for (int c = 0; c < 4; c++) color[c] = top[c] + down * (bottom[c] - top[c]);
            if (line_height && quad.colored) color[0] = color[1] = color[2] = 1;
            push_vertex(shape, piece, quad.sides[x] + shift, quad.sides[y] + shift, quad.region[x], quad.region[y], color);
            if (texture && !line_height) memcpy(shape->vertices[shape->vertex_count - 1].bounds, quad.region, sizeof quad.region);
        }
    }
    Py_RETURN_NONE;
}

PyObject *tree_add_quads(BoxTree *tree, PyObject *args) {
    int number;
    long long texture;
    const char *quads;
    Py_ssize_t length;
    float c[4], shift = 0;
    if (!PyArg_ParseTuple(args, "iLy#(ffff)|f", &number, &texture, &quads, &length, c, c + 1, c + 2, c + 3, &shift))
        return NULL;
    return add_quads(tree, number, texture, quads, length, c, c, 0, shift);
}

PyObject *tree_add_letters(BoxTree *tree, PyObject *args) {
    int number;
    long long texture;
    const char *quads;
    Py_ssize_t length;
    float c[8], line_height;
    if (!PyArg_ParseTuple(args, "iLy#(ffff)(ffff)f", &number, &texture, &quads, &length, c, c + 1, c + 2, c + 3, c + 4,
                          c + 5, c + 6, c + 7, &line_height))
        return NULL;
    return add_quads(tree, number, texture, quads, length, c, c + 4, line_height, 0);
}

/* Returns the outward direction at each point of an outline, clockwise from the right side's end. */
static const float (*outline(void))[2] {
    static float directions[OUTLINE][2];
    for (int i = directions[0][0] ? 0 : OUTLINE; i--;) {
        const double angle = (i / CORNER_POINTS + i % CORNER_POINTS / (CORNER_POINTS - 1.0)) * QUARTER_TURN;
        directions[i][0] = (float)cos(angle), directions[i][1] = (float)sin(angle);
    }
    return (const float (*)[2])directions;
}

PyObject *tree_add_rounded(BoxTree *tree, PyObject *args) {
    static const int CORNERS[4][2] = {{1, 1}, {-1, 1}, {-1, -1}, {1, -1}};
    int number, filled;
    const char *bytes;
    Py_ssize_t length;
    double radius, drop, x0 = 0, y0 = 0, size[2], angle = 0;
    Piece *piece;
    if (!PyArg_ParseTuple(args, "idy#pd|(dddd)d", &number, &radius, &bytes, &length, &filled, &drop, &x0, &y0, size, size + 1, &angle))
        return NULL;
    const Py_ssize_t rings = length / sizeof(Ring);
    if (!rings) Py_RETURN_NONE;
    Shape *shape = extend(tree, number, 0, rings * OUTLINE, rings * OUTLINE * 6, &piece);
    if (!shape) return NULL;
    const float (*directions)[2] = outline();
    if (PyTuple_Size(args) < 6) memcpy(size, shape->size, sizeof size);
    const double half[2] = {size[0] / 2, size[1] / 2}, least = fmin(half[0], half[1]), cosine = cos(angle), sine = sin(angle);
    for (Py_ssize_t i = 0; i < rings; i++) {
        Ring ring;
        memcpy(&ring, bytes + i * sizeof ring, sizeof ring);
        const double inset = fmin(ring.inset, least), round = fmax(fmin(radius, least) - inset, 0);
        const uint32_t first = piece->vertices;
        for (int point = 0; point < OUTLINE; point++) {
            const int *corner = CORNERS[point / CORNER_POINTS], next = (point + 1) % OUTLINE;
            const double across = corner[0] * (half[0] - inset - round) + directions[point][0] * round;
            const double down = corner[1] * (half[1] - inset - round) + directions[point][1] * round;
            const double x = x0 + half[0] + cosine * across - sine * down, y = y0 + half[1] + sine * across + cosine * down;
            push_vertex(shape, piece, (float)x, (float)(y + fmax(-inset, 0) * drop), WHITE_TEXEL, WHITE_TEXEL, ring.color);
            if (i + 1 < rings) {
                push_triangle(shape, piece, first, point, next, point + OUTLINE);
                push_triangle(shape, piece, first, next, next + OUTLINE, point + OUTLINE);
            } else if (filled && point && next) {
                push_triangle(shape, piece, first, 0, point, next);
            }
        }
    }
    Py_RETURN_NONE;
}

static double number_at(PyObject *list, Py_ssize_t index) {
    PyObject *item = PyErr_Occurred() ? NULL : Py_XNewRef(PyList_GetItem(list, index));
    const double value = item ? PyFloat_AsDouble(item) : 0;
    Py_XDECREF(item);
    return value;
}

PyObject *place_glyphs(PyObject *module, PyObject *args) {
    PyObject *glyphs, *ids, *xs, *ys;
    double stretch, size, left, top, baseline;
    int steps;
    if (!PyArg_ParseTuple(args, "OidO!O!O!dddd", &glyphs, &steps, &stretch, &PyList_Type, &ids, &PyList_Type, &xs,
                          &PyList_Type, &ys, &size, &left, &top, &baseline))
        return NULL;
    const Py_ssize_t count = PyList_Size(ids);
    Py_ssize_t placed = 0;
    Quad *quads = malloc(count * sizeof *quads + 1);
    if (!quads) return PyErr_NoMemory();
    for (Py_ssize_t i = 0; i < count; i++) {
        const double id = number_at(ids, i), pen = rint((left + number_at(xs, i) * size) * steps);
        const double start = floor(pen / steps), rise = rint(number_at(ys, i) * size);
        PyObject *key = PyErr_Occurred() ? NULL : PyLong_FromDouble(id * steps + (pen - start * steps));
        PyObject *found = key ? PyObject_GetItem(glyphs, key) : NULL;
        Py_XDECREF(key);
        if (!found) return free(quads), NULL;
        if (PyBytes_Check(found) && PyBytes_Size(found) == sizeof(Glyph)) {
            Glyph g;
            memcpy(&g, PyBytes_AsString(found), sizeof g);
            const double x = start + g.left * stretch, y = rint(baseline) - rise + g.top * stretch;
            quads[placed++] = (Quad){{(float)x, (float)y, (float)(x + g.width * stretch), (float)(y + g.height * stretch)},
                                     {g.u, g.v, g.u + g.width, g.v + g.height}, (float)top, g.colored};
        }
        Py_DECREF(found);
    }
    PyObject *result = PyBytes_FromStringAndSize((const char *)quads, placed * sizeof *quads);
    free(quads);
    return result;
}
