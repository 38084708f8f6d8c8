/* Walker: the back end. It walks a queue's draws and touches only the GL state that changes. */
#include "draw.h"

#ifdef _WIN32
#define GL_CALL __stdcall
#else
#define GL_CALL
#endif

typedef unsigned U;
#define GL_FUNCTIONS(F)                                                                     \
    F(Enable, U) F(Disable, U) F(BlendFuncSeparate, U, U, U, U) F(BlendEquationSeparate, U, U) \
    F(DepthFunc, U) F(DepthMask, uint8_t) F(PolygonOffset, float, float) F(CullFace, U)     \
    F(FrontFace, U) F(ColorMask, uint8_t, uint8_t, uint8_t, uint8_t) F(PolygonMode, U, U)   \
    F(StencilFunc, U, int, U) F(StencilOp, U, U, U) F(UseProgram, U)                        \
    F(ActiveTexture, U) F(BindTexture, U, U)                                                \
    F(BindSampler, U, U) F(BindVertexArray, U) F(BindBuffer, U, U)                          \
    F(BufferData, U, intptr_t, const void *, U)                                             \
    F(VertexAttribPointer, U, int, U, uint8_t, int, intptr_t)                               \
    F(VertexAttribIPointer, U, int, U, int, intptr_t)                                       \
    F(DrawElementsInstancedBaseVertex, U, int, U, intptr_t, int, int)                       \
    F(DrawElementsInstancedBaseVertexBaseInstance, U, int, U, intptr_t, int, int, U)  \
    F(MultiDrawElementsIndirect, U, U, intptr_t, int, int)

#define MEMBER(name, ...) void(GL_CALL * name)(__VA_ARGS__);
#define NAME(name, ...) "gl" #name " "
typedef struct {
    GL_FUNCTIONS(MEMBER)
} Functions;

PyObject *gl_function_names(void) { return PyUnicode_FromString(GL_FUNCTIONS(NAME)); }

enum {
    GL_TRIANGLES = 4, GL_LESS = 0x201, GL_FRONT_AND_BACK = 0x408, GL_CW = 0x900, GL_CCW = 0x901,
    GL_CULL_FACE = 0xB44, GL_STENCIL_TEST = 0xB90, GL_BLEND = 0xBE2, GL_INT = 0x1404,
    GL_UNSIGNED_INT = 0x1405, GL_FLOAT = 0x1406, GL_POLYGON_OFFSET_LINE = 0x2A02,
    GL_POLYGON_OFFSET_FILL = 0x8037, GL_SAMPLE_ALPHA_TO_COVERAGE = 0x809E, GL_TEXTURE0 = 0x84C0,
    GL_ARRAY_BUFFER = 0x8892, GL_STREAM_DRAW = 0x88E0, GL_COPY_READ_BUFFER = 0x8F36,
    GL_DRAW_INDIRECT_BUFFER = 0x8F3F,
};

#define UNITS 32
#define MIN_MULTI_DRAW 16 /* Fewer draws cost less than uploading their commands. */
#define FIRST_INSTANCE_LOCATION 11
#define NUMBERS_LOCATION (FIRST_INSTANCE_LOCATION + 4)

/* gpu/drawlist.py packs State and Binding. A group's first member is 0 where it is off. */
typedef struct {
    U blend[7], stencil[7], depth_test, depth_write, cull, color_write, coverage, polygons;
    float bias[2];
} State;

typedef struct {
    U unit, target, texture, sampler;
} Binding;

enum { NO_CALL, CALL_PER_PASS, CALL_PER_DRAW };

typedef struct {
    State state;
    U program;
    int calls, binding_count;
    Binding *bindings;
} Pass;

/* As glMultiDrawElementsIndirect reads it. */
typedef struct {
    int32_t index_count, instance_count, first_index, base_vertex, base_instance;
} Command;

typedef struct {
    PyObject_HEAD
    Functions gl;
    U instance_buffer, row_buffer, command_buffer, program;
    bool known; /* Whether `state` and `program` are what GL has. */
    State state;
    Pass *passes;
    Py_ssize_t pass_capacity;
    ARRAY(Command) commands;
} Walker;

static void set_state(Walker *self, const State *want) {
    const Functions *gl = &self->gl;
    const U *b = want->blend, *s = want->stencil, mask = want->color_write;
#define CHANGED(member) (!self->known || memcmp(&want->member, &self->state.member, sizeof want->member))
#define SWITCH(capability, on) ((on) ? gl->Enable : gl->Disable)(capability)
    if (CHANGED(blend)) {
        SWITCH(GL_BLEND, b[0]);
        if (b[0]) gl->BlendFuncSeparate(b[1], b[2], b[4], b[5]), gl->BlendEquationSeparate(b[3], b[6]);
        else gl->BlendFuncSeparate(1, 0, 1, 0); /* Even while off, a second source would forbid several colour buffers. */
    }
    if (CHANGED(stencil)) {
        SWITCH(GL_STENCIL_TEST, s[0]);
        if (s[0]) gl->StencilFunc(s[1], s[2], s[3]), gl->StencilOp(s[4], s[5], s[6]);
    }
    if (CHANGED(depth_test)) gl->DepthFunc(want->depth_test);
    if (CHANGED(depth_write)) gl->DepthMask(want->depth_write);
    if (CHANGED(cull)) {
        SWITCH(GL_CULL_FACE, want->cull);
        if (want->cull) gl->CullFace(want->cull);
    }
    if (CHANGED(color_write)) gl->ColorMask(mask & 1, mask >> 1 & 1, mask >> 2 & 1, mask >> 3 & 1);
    if (CHANGED(coverage)) SWITCH(GL_SAMPLE_ALPHA_TO_COVERAGE, want->coverage);
    if (CHANGED(polygons)) gl->PolygonMode(GL_FRONT_AND_BACK, want->polygons);
    if (CHANGED(bias)) {
        SWITCH(GL_POLYGON_OFFSET_FILL, want->bias[0] || want->bias[1]);
        SWITCH(GL_POLYGON_OFFSET_LINE, want->bias[0] || want->bias[1]);
        gl->PolygonOffset(-want->bias[1], -want->bias[0]);
    }
    if (!self->known) self->program = 0;
    self->state = *want, self->known = true;
}

static void set_pass(Walker *self, const Pass *pass, Binding *bound, bool depth_only) {
    const Functions *gl = &self->gl;
    State state = pass->state;
    if (depth_only) state.depth_test = GL_LESS, state.depth_write = true, state.blend[0] = 0;
    set_state(self, &state);
    if (pass->program != self->program) gl->UseProgram(self->program = pass->program);
    const Binding *binding = pass->bindings;
    for (int i = 0; i < pass->binding_count; i++, binding++) {
        Binding *old = bound + binding->unit % UNITS;
        if (!memcmp(old, binding, sizeof *old)) continue;
        gl->ActiveTexture(GL_TEXTURE0 + binding->unit);
        gl->BindTexture(binding->target, binding->texture);
        gl->BindSampler(binding->unit, binding->sampler);
        *old = *binding;
    }
}

static void draw_instances(const Walker *self, const Draw *draw) {
    const Functions *gl = &self->gl;
    intptr_t indices = (intptr_t)draw->first_index * 4;
    if (gl->DrawElementsInstancedBaseVertexBaseInstance) {
        gl->DrawElementsInstancedBaseVertexBaseInstance(
            draw->mode, draw->index_count, GL_UNSIGNED_INT, indices, draw->count, draw->base_vertex, draw->first);
        return;
    }
    /* Plain GL 3.3 has no base instance, so the attributes themselves must move. */
    if (draw->flags & EXPANDED) {
        intptr_t start = draw->first * sizeof(Instance);
        gl->BindBuffer(GL_ARRAY_BUFFER, self->instance_buffer);
        for (int i = 0; i < 4; i++)
            gl->VertexAttribPointer(FIRST_INSTANCE_LOCATION + i, 4, GL_FLOAT, 0, sizeof(Instance), start + 16 * i);
        gl->VertexAttribIPointer(NUMBERS_LOCATION, 4, GL_INT, sizeof(Instance), start + offsetof(Instance, row));
    } else {
        gl->BindBuffer(GL_ARRAY_BUFFER, self->row_buffer);
        gl->VertexAttribIPointer(NUMBERS_LOCATION, 2, GL_INT, sizeof(RowInstance), draw->first * sizeof(RowInstance));
    }
    gl->DrawElementsInstancedBaseVertex(draw->mode, draw->index_count, GL_UNSIGNED_INT, indices,
                                        draw->count, draw->base_vertex);
}

/* Makes one call for the leading draws that differ only in geometry. Returns their number, or 0 if
 * they are too few. `commands` must have room for all. */
static Py_ssize_t multi_draw(Walker *self, const Draw *draws, Py_ssize_t most, long long *instances, long long *triangles) {
    long long instance_count = 0, triangle_count = 0;
    Py_ssize_t count = 0;
    for (const Draw *draw = draws; count < most; draw++) {
        if (draw->pass != draws->pass || draw->vertex_array != draws->vertex_array || draw->mode != draws->mode ||
            draw->mirrored != draws->mirrored || draw->flags & (SINGLE | SAME_INPUTS))
            break;
        self->commands.at[count++] = (Command){draw->index_count, draw->count, draw->first_index, draw->base_vertex, draw->first};
        instance_count += draw->count, triangle_count += (long long)draw->count * (draw->index_count / 3);
    }
    if (count < MIN_MULTI_DRAW) return 0;
    self->gl.BindBuffer(GL_DRAW_INDIRECT_BUFFER, self->command_buffer);
    self->gl.BufferData(GL_DRAW_INDIRECT_BUFFER, count * sizeof(Command), self->commands.at, GL_STREAM_DRAW);
    self->gl.MultiDrawElementsIndirect(draws->mode, GL_UNSIGNED_INT, 0, (int)count, 0);
    *instances += instance_count, *triangles += draws->mode == GL_TRIANGLES ? triangle_count : 0;
    return count;
}

/* Calls Python to bind per-draw uniforms; returns the number of iterations left, or -1. */
static long call_back(PyObject *callback, const Draw *draw, const Instance *instance, long iteration) {
    PyObject *result = PyObject_CallFunction(callback, "iy#l", draw->token, instance,
                                             (Py_ssize_t)sizeof *instance, iteration);
    long left = result ? PyLong_AsLong(result) : -1;
    Py_XDECREF(result);
    return left;
}

static void fill_buffer(const Functions *gl, U buffer, const void *data, size_t bytes) {
    if (bytes) gl->BindBuffer(GL_ARRAY_BUFFER, buffer), gl->BufferData(GL_ARRAY_BUFFER, bytes, data, GL_STREAM_DRAW);
}

static PyObject *submit(Walker *self, PyObject *args) {
    Queue *queue;
    PyObject *callback;
    Py_ssize_t start = 0, end = PY_SSIZE_T_MAX;
    int call_every_pass, flipped, depth_only = 0, pass = -1, vertex_array = -1, mirrored = -1;
    if (!PyArg_ParseTuple(args, "O!Opp|nnp", QueueType, &queue, &callback, &call_every_pass, &flipped, &start, &end, &depth_only))
        return NULL;
    const Functions *gl = &self->gl;
    Binding bound[UNITS] = {{0}};
    long long draws = 0, instances = 0, triangles = 0, switches = 0;
    if (start <= 0) {
        fill_buffer(gl, self->row_buffer, queue->row_instances.at, queue->row_instances.count * sizeof(RowInstance));
        fill_buffer(gl, self->instance_buffer, queue->instances.at, queue->instances.count * sizeof(Instance));
    }
    for (Py_ssize_t i = start < 0 ? 0 : start; i < end && i < queue->draws.count; i++) {
        const Draw draw = queue->draws.at[i];
        instances += draw.count;
        if (draw.pass < 0 || draw.pass >= self->pass_capacity || !self->passes[draw.pass].program)
            continue;
        int calls = self->passes[draw.pass].calls;
        bool call = calls == CALL_PER_DRAW || draw.flags & (SINGLE | SAME_INPUTS);
        if (draw.pass != pass) {
            set_pass(self, self->passes + (pass = draw.pass), bound, depth_only);
            call |= calls || call_every_pass, switches++;
        }
        if (draw.mirrored != mirrored) gl->FrontFace((mirrored = draw.mirrored) != flipped ? GL_CW : GL_CCW);
        const Py_ssize_t most = Py_MIN(end, queue->draws.count) - i;
        if (!call && gl->MultiDrawElementsIndirect && most >= MIN_MULTI_DRAW) {
            if (!RESERVE(self->commands, most)) return NULL;
            if (draw.vertex_array != vertex_array) gl->BindVertexArray(vertex_array = draw.vertex_array);
            const Py_ssize_t count = multi_draw(self, queue->draws.at + i, most, &instances, &triangles);
            if (count) {
                draws += count, instances -= draw.count, i += count - 1;
                continue;
            }
        }
        const Instance first = call && draw.flags & EXPANDED ? queue->instances.at[draw.first] : (Instance){.row = draw.row};
        for (long iteration = 0, left = 1; left > 0; iteration++, left--) {
            if (call) {
                if ((left = call_back(callback, &draw, &first, iteration)) < 0 && PyErr_Occurred()) return NULL;
                memset(bound, 0, sizeof bound);
                vertex_array = -1;
                if (left <= 0) break;
            }
            if (draw.vertex_array != vertex_array) gl->BindVertexArray(vertex_array = draw.vertex_array);
            draw_instances(self, &draw);
            draws++;
            if (draw.mode == GL_TRIANGLES) triangles += (long long)draw.count * (draw.index_count / 3);
        }
    }
    return Py_BuildValue("LLLL", draws, instances, triangles, switches);
}

static bool read_state(const char *bytes, Py_ssize_t size, State *out) {
    if (size != sizeof *out) return PyErr_Format(PyExc_ValueError, "bad state"), false;
    return memcpy(out, bytes, size), true;
}

static PyObject *define(Walker *self, PyObject *args) {
    int id;
    Pass pass;
    const char *state, *bindings;
    Py_ssize_t state_size, bindings_size;
    if (!PyArg_ParseTuple(args, "iIy#y#i", &id, &pass.program, &state, &state_size, &bindings, &bindings_size, &pass.calls) ||
        !read_state(state, state_size, &pass.state))
        return NULL;
    if (id < 0 || bindings_size % sizeof(Binding)) return PyErr_Format(PyExc_ValueError, "bad pass");
    if (!reserve(&self->passes, &self->pass_capacity, id + (Py_ssize_t)1, sizeof pass)) return NULL;
    if (!(pass.bindings = malloc(bindings_size + 1))) return PyErr_NoMemory();
    memcpy(pass.bindings, bindings, bindings_size);
    pass.binding_count = bindings_size / sizeof(Binding);
    free(self->passes[id].bindings);
    self->passes[id] = pass;
    Py_RETURN_NONE;
}

static PyObject *stage(Walker *self, PyObject *args) {
    Store *store;
    int column;
    Py_ssize_t first, count, texels;
    if (!PyArg_ParseTuple(args, "O!inn", StoreType, &store, &column, &first, &count)) return NULL;
    const Texel *data = gpu_column(store, column, &texels);
    if (first < 0 || count <= 0 || count > texels - first) return PyErr_Format(PyExc_ValueError, "bad range");
    self->gl.BufferData(GL_COPY_READ_BUFFER, count * sizeof *data, data + first, GL_STREAM_DRAW);
    Py_RETURN_NONE;
}

static PyObject *apply(Walker *self, PyObject *args) {
    const char *bytes;
    Py_ssize_t size;
    State state;
    if (!PyArg_ParseTuple(args, "y#", &bytes, &size) || !read_state(bytes, size, &state)) return NULL;
    set_state(self, &state);
    Py_RETURN_NONE;
}

static PyObject *forget(Walker *self, PyObject *unused) {
    self->known = false;
    Py_RETURN_NONE;
}

static PyObject *walker_new(PyTypeObject *type, PyObject *args, PyObject *keywords) {
    const char *addresses;
    Py_ssize_t size;
    U instance_buffer, row_buffer, command_buffer;
    if (!PyArg_ParseTuple(args, "y#III", &addresses, &size, &instance_buffer, &row_buffer, &command_buffer)) return NULL;
    if (size != sizeof(Functions)) return PyErr_Format(PyExc_ValueError, "bad function table");
    Walker *self = (Walker *)PyType_GenericAlloc(type, 0);
    if (!self) return NULL;
    memcpy(&self->gl, addresses, size);
    self->instance_buffer = instance_buffer, self->row_buffer = row_buffer, self->command_buffer = command_buffer;
    return (PyObject *)self;
}

static void walker_dealloc(Walker *self) {
    for (Py_ssize_t i = 0; i < self->pass_capacity; i++) free(self->passes[i].bindings);
    free(self->passes), free(self->commands.at);
    free_object((PyObject *)self);
}

static PyMethodDef methods[] = {
    {"define", METHOD(define), METH_VARARGS, NULL}, {"submit", METHOD(submit), METH_VARARGS, NULL},
    {"apply", METHOD(apply), METH_VARARGS, NULL},   {"forget", METHOD(forget), METH_NOARGS, NULL},
    {"stage", METHOD(stage), METH_VARARGS, NULL},
    {NULL},
};
static PyType_Slot slots[] = {
    {Py_tp_new, walker_new}, {Py_tp_dealloc, walker_dealloc}, {Py_tp_methods, methods}, {0},
};

PyType_Spec walker_spec = {"footlight.core._native.Walker", sizeof(Walker), 0, Py_TPFLAGS_DEFAULT, slots};
