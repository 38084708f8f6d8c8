/* The module, and the helpers that its types share. */
#include "draw.h"

PyTypeObject *Vec3Type, *StoreType, *HandleType, *PlacedType, *PlanType, *QueueType;
PyTypeObject *FieldAttributeType, *ViewType, *RayTreeType;
PyObject *StaleEntityError, *QuatType, *ColorType, *attribute_names[ATTRIBUTE_COUNT];

void free_object(PyObject *self) {
    PyTypeObject *type = Py_TYPE(self);
    ((freefunc)PyType_GetSlot(type, Py_tp_free))(self);
    Py_DECREF(type);
}

bool reserve(void *items, Py_ssize_t *capacity, Py_ssize_t wanted, size_t size) {
    if (wanted <= *capacity) return true;
    char *grown = NULL;
    if (wanted < INT32_MAX / 2) {
        wanted += wanted / 2;
        grown = realloc(*(void **)items, wanted * size);
    }
    if (!grown) return PyErr_NoMemory(), false;
    memset(grown + *capacity * size, 0, (wanted - *capacity) * size);
    *(void **)items = grown;
    *capacity = wanted;
    return true;
}

Py_ssize_t get_records(PyObject *source, Py_buffer *view, size_t size, bool writable) {
    if (PyObject_GetBuffer(source, view, writable ? PyBUF_WRITABLE : PyBUF_SIMPLE) < 0) return -1;
    if (view->len % size == 0) return view->len / size;
    PyErr_Format(PyExc_ValueError, "%zd bytes are not whole records of %zu", view->len, size);
    PyBuffer_Release(view);
    return -1;
}

static PyMethodDef functions[] = {
    {"change_input", METHOD(change_input), METH_FASTCALL, NULL},
    {"convert", METHOD(convert), METH_FASTCALL, NULL},
    {"fill_view_matrix", fill_view_matrix, METH_VARARGS, NULL},
    {"place_lights", place_lights, METH_VARARGS, NULL},
    {"cull_lights", cull_lights, METH_VARARGS, NULL},
    {"build_clusters", build_clusters, METH_O, NULL},
    {"ready_body", METHOD(ready_body), METH_FASTCALL, NULL},
    {"move_row", move_row, METH_VARARGS, NULL},
    {"split_matrix", split_matrix, METH_O, NULL},
    {"overlapping_boxes", overlapping_boxes, METH_VARARGS, NULL},
    {"measure_sweeps", measure_sweeps, METH_VARARGS, NULL},
    {"close_pairs", close_pairs, METH_VARARGS, NULL},
    {"vector_to_tuple", vector_to_tuple, METH_O, NULL},
    {"vector_from_rapier", vector_from_rapier, METH_O, NULL},
    {"cast_ray", METHOD(cast_ray), METH_FASTCALL, NULL},
    {"cast_ray_in_trees", METHOD(cast_ray_in_trees), METH_FASTCALL, NULL},
    {"compare_fields", METHOD(compare_fields), METH_FASTCALL, NULL},
    {"place_glyphs", place_glyphs, METH_VARARGS, NULL},
    {"copy_points", copy_points, METH_VARARGS, NULL},
    {"cut_decal", cut_decal, METH_VARARGS, NULL},
    {"smooth_normals", smooth_normals, METH_VARARGS, NULL},
    {"nearest_face", nearest_face, METH_VARARGS, NULL},
    {"build_bvh", build_bvh, METH_VARARGS, NULL},
    {"refit_bvh", refit_bvh, METH_VARARGS, NULL},
    {"place_instances", place_instances, METH_VARARGS, NULL},
    {"turn_agents", turn_agents, METH_VARARGS, NULL},
    {"simplify", simplify, METH_VARARGS, NULL},
    {"read_decimals", METHOD(read_decimals), METH_FASTCALL, NULL},
    {"plainly_equal", METHOD(plainly_equal), METH_FASTCALL, NULL},
    {"read_yaml", read_yaml, METH_VARARGS, NULL},
    {NULL},
};

static struct PyModuleDef definition = {
    PyModuleDef_HEAD_INIT, "footlight.core._native", NULL, -1, functions,
};

static PyTypeObject *add_type(PyObject *module, PyType_Spec *spec, PyTypeObject *base) {
    PyTypeObject *type = (PyTypeObject *)PyType_FromSpecWithBases(spec, (PyObject *)base);
    return type && PyModule_AddType(module, type) == 0 ? type : NULL;
}

PyMODINIT_FUNC PyInit__native(void) {
#define INTERN(name) if (!(attribute_names[NAME_##name] = PyUnicode_InternFromString(#name))) return NULL;
    ATTRIBUTES(INTERN)
    QuatType = ColorType = (PyObject *)&PyTuple_Type;
    PyObject *module = PyModule_Create(&definition);
    if (!module) return NULL;
    StaleEntityError = PyErr_NewExceptionWithDoc(
        "footlight.StaleEntityError", "An entity was used after it had been destroyed.",
        PyExc_RuntimeError, NULL);
    PyObject *names = gl_function_names();
    bool whole = PyModule_AddFunctions(module, tuple_functions) == 0 &&
                 PyModule_AddObjectRef(module, "StaleEntityError", StaleEntityError) == 0 &&
                 PyModule_AddObjectRef(module, "GL_FUNCTIONS", names) == 0 &&
                 (Vec3Type = add_type(module, &vec3_spec, NULL)) &&
                 (StoreType = add_type(module, &store_spec, NULL)) &&
                 (HandleType = add_type(module, &handle_spec, NULL)) &&
                 (PlacedType = add_type(module, &placed_spec, HandleType)) &&
                 (FieldAttributeType = add_type(module, &field_attribute_spec, NULL)) &&
                 (ViewType = add_type(module, &view_spec, NULL)) &&
                 add_type(module, &view_attribute_spec, NULL) &&
                 add_type(module, &transform_sync_spec, NULL) &&
                 (RayTreeType = add_type(module, &ray_tree_spec, NULL)) &&
                 add_type(module, &chunk_tree_spec, NULL) &&
                 (PlanType = add_type(module, &plan_spec, NULL)) &&
                 (QueueType = add_type(module, &queue_spec, NULL)) &&
                 add_type(module, &box_tree_spec, NULL) &&
                 add_type(module, &tiled_mesh_spec, NULL) &&
                 add_type(module, &walker_spec, NULL);
    Py_XDECREF(names);
    if (!whole) Py_CLEAR(module);
    return module;
}
