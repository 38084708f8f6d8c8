/* Reads the YAML that people and programs commonly write. At anything else, and at any error of
 * syntax, it gives up and leaves the text to libyaml. assets/yaml_data.py is its only caller. */
#include "native.h"

#define MAX_NESTING 250
#define MAX_ALIASED 2000000
#define MAX_KEY_BYTES 500
#define CACHED 4096

/* What a value is to the outline: the document, a list of items, one item, or none of those. */
typedef enum { DATA, DOCUMENT, ITEMS, ITEM } Role;

typedef struct {
    int64_t parent, depth, size, line, last_line, start, end;
    uint64_t digest, tree_digest;
} Item;

typedef struct {
    const char *start;
    Py_ssize_t length;
    char style; /* Its first character if it is quoted or a block scalar, else 0. */
    bool escaped;
} Word;

typedef struct {
    const char *text, *at, *line_start, *token_end; /* The text ends with its only NUL. */
    Py_ssize_t line, token_line, values, aliased;
    int depth, deepest, anchored;
    bool building;
    uint64_t digest;
    PyObject *builder, *scalar_type, *anchors, *built, *line_name, *quoted_name;
    const char *top_key, *child_key, *wanted;
    Item *items;
    Py_ssize_t count, capacity, item, wanted_count;
    struct {
        Word word;
        PyObject *scalar;
    } cache[CACHED];
} Parser;

/* A function that returns NULL or false without an exception has given up. */
static PyObject *value(Parser *p, Role role, Py_ssize_t indent, char after);

static uint64_t mix(uint64_t digest, uint64_t number) {
    digest = (digest ^ number) * 0x9E3779B97F4A7C15u;
    return (digest ^ digest >> 32) * 0xD6E8FEB86659FD93u + 1;
}

static uint64_t digest_of(const Word *word) {
    uint64_t digest = mix(word->length, word->style), chunk = 0;
    for (Py_ssize_t i = 0; i < word->length; i++) {
        chunk = chunk << 8 | (unsigned char)word->start[i];
        if (i % 8 == 7) digest = mix(digest, chunk);
    }
    return mix(digest, chunk);
}

static bool blank(char c) { return c == ' ' || c == '\n' || !c; }
static Py_ssize_t column(const Parser *p) { return p->at - p->line_start; }
static bool at_dash(const Parser *p) { return *p->at == '-' && blank(p->at[1]); }

static bool spells(const Word *word, const char *text) {
    return strlen(text) == (size_t)word->length && !memcmp(word->start, text, word->length);
}

/* Ends a token there, and goes on to the next. */
static void advance(Parser *p, const char *at) {
    p->token_end = at, p->token_line = p->line;
    for (;; at++) {
        if (*at == '#' && (at == p->text || blank(at[-1]))) at += strcspn(at, "\n");
        if (*at == '\n') p->line++, p->line_start = at + 1;
        else if (*at != ' ') break;
    }
    p->at = at;
}

/* Returns where the scalar on this line ends. */
static const char *scan_word(const Parser *p, bool flow, Word *word) {
    static const char kinds[256] = { /* 1 may end a plain scalar, and 2 cannot begin one. */
        [0] = 3,   ['\n'] = 3, ['\t'] = 3, [':'] = 3, ['#'] = 3, [','] = 3, ['['] = 3,
        [']'] = 3, ['{'] = 3,  ['}'] = 3,  ['?'] = 3, ['&'] = 2, ['*'] = 2, ['!'] = 2,
        ['|'] = 2, ['>'] = 2,  ['%'] = 2,  ['@'] = 2, ['`'] = 2};
    const char *at = p->at, first = *at;
    *word = (Word){at};
    if (first == '"' || first == '\'') {
        for (at++; *at != first || (first == '\'' && at[1] == first); at++) {
            if (*at == (first == '"' ? '\\' : first)) at++, word->escaped = true;
            if (!*at || *at == '\n') return NULL;
        }
        word->style = first, word->length = ++at - word->start;
        return at;
    }
    if (kinds[(unsigned char)first] || at_dash(p) || (first == '-' && at[1] == '\t')) return NULL;
    if (!column(p) && (!strncmp(at, "---", 3) || !strncmp(at, "...", 3))) return NULL;
    for (;; at++) {
        while (!(kinds[(unsigned char)*at] & 1)) at++;
        if (blank(*at) || (*at == ':' && blank(at[1])) || (*at == '#' && at[-1] == ' ')) break;
        if (*at == '\t' || (flow && (*at == '?' || (*at == ':' && strchr(",?[]{}", at[1])))))
            return NULL;
        if (flow && *at != ':' && *at != '#') break;
    }
    while (at[-1] == ' ') at--;
    word->length = at - word->start;
    return at;
}

/* Returns what follows the colon, if a key is next. */
static const char *scan_key(const Parser *p, bool flow, Word *key) {
    const char *at = scan_word(p, flow, key);
    while (at && *at == ' ') at++;
    if (!at || *at != ':' || at - p->at > MAX_KEY_BYTES) return NULL;
    return blank(at[1]) || (flow && key->style) ? at + 1 : NULL;
}

/* What is read is in no cycle and is never changed, so the garbage collector need not walk it. */
static PyObject *untracked(PyObject *data) {
    if (data && PyObject_GC_IsTracked(data)) PyObject_GC_UnTrack(data);
    return data;
}

static PyObject *new_scalar(Parser *p, const Word *word, Py_ssize_t line, Py_ssize_t indent) {
    int quotes = word->style != 0;
    PyObject *text = word->escaped
        ? PyObject_CallMethod(p->builder, "decode", "s#n", word->start, word->length, indent)
        : PyUnicode_FromStringAndSize(word->start + quotes, word->length - 2 * quotes);
    PyObject *number = text && text != Py_None ? PyLong_FromSsize_t(line) : NULL;
    PyObject *scalar = number ? PyObject_CallFunctionObjArgs(p->scalar_type, text, NULL) : NULL;
    if (scalar && (PyObject_SetAttr(scalar, p->line_name, number) < 0 ||
                   PyObject_SetAttr(scalar, p->quoted_name, quotes ? Py_True : Py_False) < 0))
        Py_CLEAR(scalar);
    Py_XDECREF(text);
    Py_XDECREF(number);
    return untracked(scalar);
}

/* Only keys know their lines, so equal values can be one object. */
static PyObject *scalar(Parser *p, const Word *word, Py_ssize_t indent) {
    uint64_t digest = digest_of(word);
    p->digest = mix(p->digest, digest);
    if (!p->building) Py_RETURN_NONE;
    if (word->escaped) return new_scalar(p, word, 0, indent);
    Word *known = &p->cache[digest >> 40 & (CACHED - 1)].word;
    PyObject **cached = &p->cache[digest >> 40 & (CACHED - 1)].scalar;
    if (!*cached || known->length != word->length ||
        memcmp(known->start, word->start, word->length)) {
        Py_XDECREF(*cached);
        *cached = new_scalar(p, word, 0, 0), *known = *word;
    }
    return Py_XNewRef(*cached);
}

/* A scalar of several lines takes those that are blank or indented further than its parent. */
static PyObject *long_scalar(Parser *p, Py_ssize_t indent) {
    const char *start = p->at, *end = start + strcspn(start, "\n"), *last = end;
    for (Py_ssize_t line = p->line + 1; *end; line++) {
        end++;
        const char *text = end + strspn(end, " ");
        if (!blank(*text) && text - end <= indent) break;
        if (!blank(*text)) p->line = line, p->line_start = end, last = text + strcspn(text, "\n");
        end = text + strcspn(text, "\n");
    }
    advance(p, last);
    p->digest = mix(p->digest, indent);
    return scalar(p, &(Word){start, end - start, strchr("|>'\"", *start) ? *start : 0, true}, indent);
}

/* Reads `key: value`. A repeated key and `<<` go in `*special`, for Python to deal with. */
static bool entry(Parser *p, Role role, Py_ssize_t indent, PyObject *dict, PyObject **special) {
    Word word;
    const char *after = scan_key(p, indent < 0, &word);
    if (!after || (word.escaped && role != DATA)) return false;
    Py_ssize_t line = p->line, first_line = p->item < 0 ? 0 : p->items[p->item].line;
    p->digest = mix(p->digest, digest_of(&word) + (line - first_line));
    int quotes = word.style != 0;
    Word bare = {word.start + quotes, word.length - 2 * quotes};
    bool items = role != DATA && spells(&bare, role == ITEM ? p->child_key : p->top_key);
    p->values++;
    advance(p, after);
    PyObject *item = value(p, items ? ITEMS : DATA, indent, indent < 0 ? ',' : ':');
    PyObject *key = item && p->building ? new_scalar(p, &word, line, 0) : NULL;
    bool read = item && !p->building;
    if (key && (spells(&word, "<<") || PyDict_Contains(dict, key)))
        read = (*special || (*special = PyList_New(0))) && !PyList_Append(*special, key) &&
               !PyList_Append(*special, item);
    else if (key) read = !PyDict_SetItem(dict, key, item);
    Py_XDECREF(key);
    Py_XDECREF(item);
    return read;
}

static bool element(Parser *p, Role role, Py_ssize_t indent, PyObject *list) {
    if (indent >= 0) advance(p, p->at + 1);
    PyObject *item = value(p, role == ITEMS ? ITEM : DATA, indent, indent < 0 ? ',' : '-');
    bool read = item && (!p->building || role == ITEMS || !PyList_Append(list, item));
    Py_XDECREF(item);
    return read;
}

/* A mapping or a list: in block style at the column `indent`, or in flow style if that is -1. */
static PyObject *collection(Parser *p, Role role, bool mapping, Py_ssize_t indent) {
    if (++p->depth > MAX_NESTING) return NULL;
    if (p->depth > p->deepest) p->deepest = p->depth;
    if (mapping == (role == ITEMS)) role = DATA;
    PyObject *result = !p->building ? Py_NewRef(Py_None) : mapping ? PyDict_New() : PyList_New(0);
    PyObject *special = NULL;
    char close = mapping ? '}' : ']';
    bool read = result;
    p->digest = mix(p->digest, close);
    if (indent < 0) advance(p, p->at + 1);
    while (read && !(indent < 0 && *p->at == close)) {
        read = mapping ? entry(p, role, indent, result, &special) : element(p, role, indent, result);
        if (indent < 0 && *p->at == ',') advance(p, p->at + 1);
        else if (indent < 0) read &= *p->at == close;
        else if (!*p->at) break;
        else if (p->line == p->token_line || column(p) > indent) read = false;
        else if (column(p) < indent || !(mapping || at_dash(p))) break;
    }
    if (read && indent < 0) advance(p, p->at + 1);
    p->digest = mix(p->digest, 0), p->depth--;
    PyObject *whole = !read    ? NULL
                      : special ? PyObject_CallMethod(p->builder, "mapping", "OO", result, special)
                                : Py_NewRef(result);
    Py_XDECREF(result);
    Py_XDECREF(special);
    return untracked(whole);
}

static PyObject *item(Parser *p, Py_ssize_t indent) {
    if (!reserve(&p->items, &p->capacity, p->count + 1, sizeof(Item))) return NULL;
    Py_ssize_t number = p->count++, parent = p->item;
    p->items[number] = (Item){parent, parent < 0 ? 1 : p->items[parent].depth + 1,
                              .line = p->line, .start = p->at - p->text};
    bool building = p->building, wanted = number < p->wanted_count && p->wanted[number];
    uint64_t around = p->digest;
    p->building = wanted || p->anchored, p->item = number, p->digest = 0;
    PyObject *result = collection(p, ITEM, true, indent);
    Item *own = &p->items[number];
    own->size = p->count - number, own->last_line = p->token_line;
    own->end = p->token_end - p->text;
    own->digest = p->digest, own->tree_digest = mix(own->tree_digest, p->digest);
    Item *above = parent < 0 ? NULL : &p->items[parent];
    if (above)
        above->tree_digest = mix(above->tree_digest, own->tree_digest + (own->line - above->line));
    p->building = building, p->item = parent, p->digest = p->anchored ? p->digest : around;
    PyObject *key = result && wanted ? PyLong_FromSsize_t(number) : NULL;
    if (wanted && (!key || PyDict_SetItem(p->built, key, result) < 0)) Py_CLEAR(result);
    Py_XDECREF(key);
    return result;
}

static PyObject *anchor_name(Parser *p) {
    const char *start = p->at + 1, *at = start;
    while (*at == '_' || *at == '-' || (*at >= '0' && *at <= '9') ||
           ((*at | 32) >= 'a' && (*at | 32) <= 'z'))
        at++;
    if (at == start || !(blank(*at) || (*p->at == '*' && strchr(",]}", *at)))) return NULL;
    advance(p, at);
    return PyUnicode_FromStringAndSize(start, at - start);
}

static PyObject *alias(Parser *p) {
    PyObject *name = anchor_name(p), *result = NULL;
    PyObject *known = name ? PyDict_GetItem(p->anchors, name) : NULL;
    Py_XDECREF(name);
    unsigned long long digest;
    Py_ssize_t size;
    int height;
    if (!known || !PyArg_ParseTuple(known, "OKni", &result, &digest, &size, &height)) return NULL;
    p->digest = mix(p->digest, digest), p->values += size, p->aliased += size;
    if (p->depth + height > p->deepest) p->deepest = p->depth + height;
    return p->deepest > MAX_NESTING || p->aliased > MAX_ALIASED ? NULL : Py_NewRef(result);
}

/* What has an anchor is always built, for its aliases, and may hold no items. */
static PyObject *anchored(Parser *p, Role role, Py_ssize_t indent, char after) {
    Py_ssize_t values = p->values, count = p->count + (role == ITEM);
    PyObject *name = anchor_name(p);
    bool building = p->building;
    int deepest = p->deepest;
    uint64_t around = p->digest;
    p->building = true, p->deepest = p->depth, p->digest = 0, p->anchored++;
    bool again = *p->at == '&' || *p->at == '*';
    PyObject *result = name && !again ? value(p, role, indent, after == '-' ? '&' : after) : NULL;
    PyObject *known = !result || p->count != count ? NULL
        : Py_BuildValue("OKni", result, (unsigned long long)p->digest, p->values - values,
                        p->deepest - p->depth);
    if (!known || PyDict_SetItem(p->anchors, name, known) < 0) Py_CLEAR(result);
    p->building = building, p->anchored--;
    p->digest = role == ITEM ? around : mix(around, p->digest);
    if (deepest > p->deepest) p->deepest = deepest;
    Py_XDECREF(known);
    Py_XDECREF(name);
    return result;
}

/* `after` is what it follows: `:` or `-` in a block at the column `indent`, `&` for a dash and an
 * anchor, or `,` anywhere in flow style. */
static PyObject *value(Parser *p, Role role, Py_ssize_t indent, char after) {
    bool flow = after == ',', new_line = p->line != p->token_line;
    Word word = {p->at};
    p->values++;
    if (!flow && (!*p->at || (new_line && column(p) < indent + !(after == ':' && at_dash(p))))) {
        if (role == ITEM) return NULL;
        PyObject *checked = p->token_end[strspn(p->token_end, " ")] != '#' ? Py_NewRef(Py_None)
            : PyObject_CallMethod(p->builder, "check_empty", "n", p->token_line);
        Py_XDECREF(checked);
        return checked ? scalar(p, &word, 0) : NULL;
    }
    if (*p->at == '&') return role == DATA || role == ITEM ? anchored(p, role, indent, after) : NULL;
    if (*p->at == '*') return role == DATA ? alias(p) : NULL;
    bool opens = !flow && (new_line || after == '-'), bracket = *p->at == '{' || *p->at == '[';
    bool mapping = *p->at == '{' || (opens && scan_key(p, false, &word));
    if (role == ITEM) return mapping ? item(p, bracket ? -1 : column(p)) : NULL;
    if (mapping || bracket || (opens && at_dash(p)))
        return collection(p, role, mapping, bracket ? -1 : column(p));
    const char *end = scan_word(p, flow, &word), *line_start = p->line_start;
    if (!end) return indent >= 0 && strchr("|>'\"", *p->at) ? long_scalar(p, indent) : NULL;
    advance(p, end);
    if (indent < 0 || !*p->at || p->line == p->token_line || column(p) <= indent)
        return scalar(p, &word, 0);
    p->at = word.start, p->line = p->token_line, p->line_start = line_start;
    return long_scalar(p, indent);
}

/* Returns the float that an unquoted scalar spells in decimal, or NULL. */
static PyObject *decimal(PyObject *value, PyObject *scalar_type) {
    static PyObject *quoted_name;
    if (!quoted_name && !(quoted_name = PyUnicode_InternFromString("quoted"))) return NULL;
    Py_ssize_t length;
    const char *text = Py_IS_TYPE(value, (PyTypeObject *)scalar_type) && PyUnicode_Check(value)
        ? PyUnicode_AsUTF8AndSize(value, &length) : NULL;
    if (!text || strspn(text, "0123456789+-.eE") != (size_t)length) return NULL;
    char *end;
    double number = PyOS_string_to_double(text, &end, NULL);
    PyObject *quoted = PyErr_Occurred() || *end ? NULL : PyObject_GetAttr(value, quoted_name);
    bool plain = quoted && !PyObject_IsTrue(quoted);
    Py_XDECREF(quoted);
    return plain ? PyFloat_FromDouble(number) : NULL;
}

PyObject *read_decimals(PyObject *module, PyObject *const *args, Py_ssize_t count) {
    if (count != 2) return PyErr_Format(PyExc_TypeError, "read_decimals takes a value and a type");
    bool list = PyList_CheckExact(args[0]);
    PyObject *result = list ? PyList_GetSlice(args[0], 0, PY_SSIZE_T_MAX) : decimal(args[0], args[1]);
    for (Py_ssize_t i = 0; list && result && i < PyList_Size(result); i++) {
        PyObject *number = decimal(PyList_GetItem(result, i), args[1]);
        if (!number || PyList_SetItem(result, i, number) < 0) Py_CLEAR(result);
    }
    if (!result) PyErr_Clear();
    return result ? result : Py_NewRef(args[0]);
}

/* `depth` is the number of mappings and lists that may yet be entered. */
static bool reads_as(PyObject *written, PyObject *data, PyObject *scalar_type, int depth) {
    if (PyUnicode_CheckExact(data)) {
        const char *text = PyUnicode_Check(written) && !PyUnicode_Compare(written, data) ? PyUnicode_AsUTF8AndSize(data, NULL) : NULL;
        return text && *text && strcmp(text, "~") && PyOS_stricmp(text, "null");
    }
    if (PyFloat_CheckExact(data) || PyLong_CheckExact(data)) {
        PyObject *number = decimal(written, scalar_type);
        const bool equal = number && PyObject_RichCompareBool(number, data, Py_EQ) > 0;
        Py_XDECREF(number);
        return equal;
    }
    const bool list = PyList_CheckExact(data);
    bool equal = depth && (list || PyDict_CheckExact(data)) && Py_TYPE(written) == Py_TYPE(data) &&
                 PyObject_Size(written) == PyObject_Size(data);
    PyObject *key, *item;
    for (Py_ssize_t i = 0; equal && (list ? i < PyList_Size(data) : PyDict_Next(data, &i, &key, &item));) {
        if (list) item = PyList_GetItem(data, i);
        Py_INCREF(item);
        PyObject *other = Py_XNewRef(list ? PyList_GetItem(written, i++) : PyUnicode_CheckExact(key) ? PyDict_GetItem(written, key) : NULL);
        equal = other && reads_as(other, item, scalar_type, depth - 1);
        Py_XDECREF(other);
        Py_DECREF(item);
    }
    return equal;
}

PyObject *plainly_equal(PyObject *module, PyObject *const *args, Py_ssize_t count) {
    if (count != 3) return PyErr_Format(PyExc_TypeError, "plainly_equal takes two values and a type");
    const bool equal = reads_as(args[0], args[1], args[2], 8);
    PyErr_Clear();
    return PyBool_FromLong(equal);
}

/* False for control characters, the rarer line breaks, and byte order marks. */
static bool ordinary(const unsigned char *text, Py_ssize_t length) {
    unsigned char control = 0, beyond_ascii = 0;
    for (Py_ssize_t i = 0; i < length; i++) {
        control |= ((text[i] < ' ') & (text[i] != '\n') & (text[i] != '\t')) | (text[i] == 0x7F);
        beyond_ascii |= text[i] & 0x80;
    }
    for (const unsigned char *at = text; beyond_ascii && at < text + length; at++)
        control |= (*at == 0xC2 && at[1] < 0xA0) ||
                   (*at == 0xE2 && at[1] == 0x80 && (at[2] | 1) == 0xA9) ||
                   (*at == 0xEF && ((at[1] == 0xBB && at[2] == 0xBF) ||
                                    (at[1] == 0xBF && at[2] >= 0xBE)));
    return !control;
}

PyObject *read_yaml(PyObject *module, PyObject *args) {
    Parser *p = calloc(1, sizeof(Parser));
    if (!p) return PyErr_NoMemory();
    PyObject *source, *data = NULL, *result = NULL;
    Py_ssize_t length;
    if (PyArg_ParseTuple(args, "UOO|ssy#", &source, &p->scalar_type, &p->builder, &p->top_key,
                         &p->child_key, &p->wanted, &p->wanted_count) &&
        (p->text = PyUnicode_AsUTF8AndSize(source, &length)) && (p->anchors = PyDict_New()) &&
        (p->built = PyDict_New()) && (p->line_name = PyUnicode_InternFromString("line")) &&
        (p->quoted_name = PyUnicode_InternFromString("quoted")) &&
        ordinary((const unsigned char *)p->text, length)) {
        p->line_start = p->text, p->line = 1, p->item = -1, p->building = true;
        advance(p, p->text);
        if (!column(p) && !strncmp(p->at, "---", 3) && blank(p->at[3])) advance(p, p->at + 3);
        else p->token_line = 0;
        if (*p->at) data = value(p, p->child_key ? DOCUMENT : DATA, -1, ':');
    }
    if (data && !*p->at)
        result = Py_BuildValue("OOy#", data, p->built, p->items ? (char *)p->items : "",
                               p->count * (Py_ssize_t)sizeof(Item));
    else if (!PyErr_Occurred()) result = Py_NewRef(Py_None);
    for (int i = 0; i < CACHED; i++) Py_XDECREF(p->cache[i].scalar);
    PyObject *held[] = {data, p->anchors, p->built, p->line_name, p->quoted_name};
    for (size_t i = 0; i < sizeof held / sizeof *held; i++) Py_XDECREF(held[i]);
    free(p->items);
    free(p);
    return result;
}
