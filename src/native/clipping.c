/* Clipping a box's triangles to the panels that it lies in.
 *
 * Cutting the few shapes that cross an edge needs no scissor and no stencil: a scrolled list stays
 * one draw, its panel may be rotated, and a game's own materials are clipped too. */
#include "interface.h"

typedef struct {
    double x, y, constant; /* What is kept has x * this.x + y * this.y + constant >= 0. */
} HalfPlane;

static inline double distance(HalfPlane plane, double x, double y) { return plane.x * x + plane.y * y + plane.constant; }

static BoxVertex between(BoxVertex a, const BoxVertex *b, float t) {
    a.x += t * (b->x - a.x), a.y += t * (b->y - a.y), a.u += t * (b->u - a.u), a.v += t * (b->v - a.v);
    for (int c = 0; c < 4; c++) a.color[c] += t * (b->color[c] - a.color[c]);
    return a;
}

/* Sutherland and Hodgman's algorithm. `out` has the piece's own vertices already. */
static bool cut_triangle(Shape *out, Piece *piece, const uint32_t corners[3], HalfPlane plane) {
    if (!reserve(&out->vertices, &out->vertex_capacity, out->vertex_count + 2, sizeof *out->vertices) ||
        !reserve(&out->indices, &out->index_capacity, out->index_count + 6, sizeof *out->indices))
        return false;
    BoxVertex *vertices = out->vertices + piece->first_vertex;
    uint32_t kept[4];
    double d[3];
    int count = 0;
    for (int i = 0; i < 3; i++) d[i] = distance(plane, vertices[corners[i]].x, vertices[corners[i]].y);
    for (int i = 0; i < 3; i++) {
        const int next = (i + 1) % 3;
        if (d[i] >= 0) kept[count++] = corners[i];
        if ((d[i] >= 0) == (d[next] >= 0)) continue;
        /* From the inner end, so that both triangles at an edge get the same point. */
        const int in = d[i] >= 0 ? i : next, away = i + next - in;
        vertices[piece->vertices] = between(vertices[corners[in]], vertices + corners[away], (float)(d[in] / (d[in] - d[away])));
        kept[count++] = piece->vertices++, out->vertex_count++;
    }
    for (int i = 2; i < count; i++, out->index_count += 3, piece->indices += 3)
        memcpy(out->indices + out->index_count, (uint32_t[]){kept[0], kept[i - 1], kept[i]}, 3 * sizeof *kept);
    return true;
}

/* Makes the part of the current shape that is in a half-plane the current one. */
static bool cut(Drawing *drawing, HalfPlane plane) {
    const Shape *in = drawing->current;
    Shape out = {.size = {in->size[0], in->size[1]}, .piece_count = in->piece_count};
    bool done = true;
    for (int p = 0; done && p < in->piece_count; p++) {
        const Piece *whole = in->pieces + p;
        out.pieces[p] = (Piece){whole->texture, out.vertex_count, whole->vertices, out.index_count, 0};
        if (!(done = reserve(&out.vertices, &out.vertex_capacity, out.vertex_count + whole->vertices, sizeof *out.vertices))) break;
        memcpy(out.vertices + out.vertex_count, in->vertices + whole->first_vertex, whole->vertices * sizeof *out.vertices);
        out.vertex_count += whole->vertices;
        for (int32_t i = 0; done && i < whole->indices; i += 3)
            done = cut_triangle(&out, out.pieces + p, in->indices + whole->first_index + i, plane);
    }
    if (!done || (!drawing->clipped && !(drawing->clipped = calloc(1, sizeof out))))
        return free(out.vertices), free(out.indices), false;
    free(drawing->clipped->vertices), free(drawing->clipped->indices);
    *(drawing->current = drawing->clipped) = out;
    return true;
}

bool clip_drawing(const BoxTree *tree, const Box *box, const double m[6], double scale) {
    Drawing *drawing = box->drawing;
    const float *low = drawing->whole->low, *high = drawing->whole->high;
    for (int32_t above = box->clipper; above; above = tree->boxes[above].clipper) {
        double k[6], size[2];
        to_pixels(tree->layouts + above, scale, k, size);
        const double determinant = k[0] * k[4] - k[1] * k[3], inset = rint(tree->layouts[above].clip_inset * scale);
        const double inverse[2][2] = {{k[4], -k[1]}, {-k[3], k[0]}};
        if ((drawing->culled = !determinant)) return true;
        for (int side = 0; side < 4; side++) {
            const double *row = inverse[side % 2], factor = (side < 2 ? 1 : -1) / determinant;
            const HalfPlane plane = {
                factor * (row[0] * m[0] + row[1] * m[3]), factor * (row[0] * m[1] + row[1] * m[4]),
                factor * (row[0] * (m[2] - k[2]) + row[1] * (m[5] - k[5])) + (side < 2 ? 0 : size[side % 2]) - inset};
            const double most = distance(plane, (plane.x > 0 ? high : low)[0], (plane.y > 0 ? high : low)[1]);
            const double least = distance(plane, (plane.x > 0 ? low : high)[0], (plane.y > 0 ? low : high)[1]);
            if ((drawing->culled = !(most > 0))) return true;
            if (least < 0 && !cut(drawing, plane)) return false;
        }
    }
    return true;
}
