"""Writes the pages of the Python reference."""

import re
from collections.abc import Iterator

from footlight.api.entity import EntityHandle, ScriptBase
from footlight.core.fields import Record
from footlight.scene.components import Component
from tools.apigen.fields import ALIASES
from tools.apigen.members import Member, Signature
from tools.apigen.surface import Class, Surface, footlight

PAGES = {
    "entities": "Entities",
    "components": "Components",
    "engine": "Scenes and the engine",
    "assets": "Assets",
    "values": "Values and fields",
    "genmesh": "Genmesh",
}
INTRODUCTIONS = {
    "entities": "A class has its base's keywords and members too. A constructor only describes an "
    "entity; `scene.add` creates it.",
    "components": "A component's keyword takes the component, a dict of its fields, or a value for "
    "its main field. A wrapper's own component is [with the wrapper](reference-entities.md).",
    "engine": "What runs a game, and what its scripts can ask of it.",
    "assets": "What Python can give in place of a file's name, and what reads files.",
    "values": "Immutable values, and the marks and bases with which fields are declared.",
    "genmesh": "The module `fl.genmesh`; [its page](genmesh.md#from-python) has an example.",
}
OPERATIONS = {
    "__len__": "`len`",
    "__iter__": "iteration",
    "__getitem__": "indexing",
    "__contains__": "`in`",
    "__call__": "calls",
    "__enter__": "`with`",
    "__await__": "`await`",
}
LINE_LENGTH = 88


def write_reference(surface: Surface, notice: str) -> dict[str, str]:
    """Return each page's text by its file's name."""
    wrapped = {vars(kind).get("__component__") for kind in surface.classes}
    classes = [c for c in (*surface.classes.values(), *surface.views) if c.source not in wrapped]
    texts, index = {}, []
    for page, title in PAGES.items():
        here = sorted((c for c in classes if _page(c) == page), key=_order)
        functions = {"engine": surface.functions, "genmesh": surface.genmesh_functions}.get(
            page, []
        )
        lines = [line for described in here for line in _class(described, surface)]
        for function in functions:
            lines += _method(function, f"## {function.name}")
        texts[f"reference-{page}.md"] = [
            f"# Reference: {title.lower()}",
            INTRODUCTIONS[page],
            *lines,
        ]
        names = [*(c.name for c in here), *(function.name for function in functions)]
        links = ", ".join(f"[`{name}`](reference-{page}.md#{name.lower()})" for name in names)
        index.append(f"| [{title}](reference-{page}.md) | {links} |")
    everything = "\n".join(line for lines in texts.values() for line in lines)
    code = " ".join(re.findall(r"```.*?```|`.*?`|<code>.*?</code>", everything, re.S))
    aliases = [
        f"| `{name}` | {_code(meaning)} |"
        for name, meaning in sorted((surface.names.aliases | ALIASES).items())
        if re.search(rf"\b{name}\b", code) and not hasattr(footlight, name)
    ]
    texts["reference.md"] = [
        "# Python reference",
        "Every public class and function of `import footlight as fl`. [The Python API](api.md) is "
        "the overview, and [type checking](typing.md) says what mypy and pyright know.",
        "\n".join(["| Page | Names |", "|---|---|", *index]),
        "## Type aliases",
        "These stand for longer types in the reference. `fl` does not export them.",
        "\n".join(["| Alias | Type |", "|---|---|", *aliases]),
    ]
    return {
        name: "\n\n".join([f"<!-- {notice} -->", *lines]) + "\n" for name, lines in texts.items()
    }


def _page(described: Class) -> str:
    kind, package = described.source, described.source.__module__.split(".")[1:2]
    if package == ["formats"]:
        return "genmesh"
    if issubclass(kind, EntityHandle | ScriptBase) or described.name in ("Crowd", "PropertySet"):
        return "entities"
    if package == ["assets"]:
        return "assets"
    if issubclass(kind, Record) or described.name.endswith("View"):
        return "components"
    if issubclass(kind, Exception) or described.name in ("Diagnostic", "Event"):
        return "engine"
    values = package in ([], ["core"]) or described.name in ("Property", "Rect")
    return "values" if values else "engine"


def _order(described: Class) -> tuple[str, ...]:
    """A wrapper follows its base; what users start from leads its page."""
    if described.base and issubclass(described.source, EntityHandle):
        return *_order(described.base), described.name
    first = described.name in ("EntityHandle", "Component", "Scene", "Material", "Factory")
    return ("" if first else described.name,)


def _class(described: Class, surface: Surface) -> Iterator[str]:
    kind, name, base = described.source, described.name, described.base
    yield f"## {name}"
    yield described.doc
    notes = []
    if base is not None:
        notes.append(f"Derives from [`{base.name}`](#{base.name.lower()}).")
    if issubclass(kind, Component) and kind is not Component:
        notes.append(f"Its key is `{kind.key}`.")
    component = kind if issubclass(kind, Record) else vars(kind).get("__component__")
    if main := getattr(component, "shorthand", ""):
        notes.append(f"Its main field is `{main}`.")
    if events := getattr(component, "events", ()):
        notes.append(f"Events: {', '.join(f'`{event}`' for event in events)}.")
    if operations := [text for key, text in OPERATIONS.items() if key in described.members]:
        notes.append(f"It supports {', '.join(operations)}.")
    if not (hasattr(footlight, name) or _page(described) == "genmesh"):
        notes.append("`fl` does not export this name.")
    if notes:
        yield " ".join(notes)
    if described.constructor is not None:
        yield _signatures(name, [Signature(described.constructor.signatures[0].parameters, "")])
    members = {k: m for k, m in described.members.items() if not k.startswith("_")}
    if issubclass(kind, EntityHandle):
        inherited = {} if base is None else base.keywords
        keywords = {k: m for k, m in described.keywords.items() if m != inherited.get(k)}
        if keywords:
            only = [f"`{k}`" for k in keywords if not getattr(members.get(k), "accepts", None)]
            if base is None:
                yield "Its keywords. Of these, `name` and `parent` can be set as attributes too."
            else:
                exceptions = f", except {', '.join(only)}" if only else ""
                yield f"Its keywords, which are attributes too{exceptions}."
            yield _fields(list(keywords.values()))
        members = {k: m for k, m in members.items() if k not in keywords or not m.accepts}
    elif described.keywords:
        yield _fields(list(described.keywords.values()))
    elif described in surface.views:
        component_name = name.removesuffix("View")
        yield f"The fields of [`{component_name}`](#{component_name.lower()}) are attributes of it."
        members = {k: m for k, m in members.items() if m.default is None}
    if attributes := [member for member in members.values() if not member.signatures]:
        yield "\n".join(["| Attribute | Type | Meaning |", "|---|---|---|", *map(_row, attributes)])
    for member in members.values():
        if member.signatures:
            yield from _method(member, f"### {name}.{member.name}")


def _fields(fields: list[Member]) -> str:
    rows = ["| Field | Takes | Default | Meaning |", "|---|---|---|---|"]
    for field in fields:
        takes = _code(field.accepts or "") + (f", {field.limits}" if field.limits else "")
        default = _code(field.default) if field.default else ""
        rows.append(f"| `{field.name}` | {takes} | {default} | {_cell(field.doc)} |")
    return "\n".join(rows)


def _row(attribute: Member) -> str:
    kind = _code(attribute.type) if attribute.type else ""
    if attribute.accepts is None:
        kind += ", read-only"
    elif attribute.accepts != attribute.type and attribute.accepts != "object":
        kind += f"; takes {_code(attribute.accepts)}"
    return f"| `{attribute.name}` | {kind} | {_cell(attribute.doc)} |"


def _method(member: Member, heading: str) -> list[str]:
    return [heading, _signatures(member.name, member.signatures), member.doc]


def _signatures(name: str, signatures: list[Signature]) -> str:
    lines: list[str] = []
    for signature in signatures:
        parameters = [p for p in signature.parameters if p not in ("self", "cls")]
        parameters = parameters[parameters[:1] == ["/"] :]
        returns = f" -> {signature.returns}" if signature.returns else ""
        lines += (f"@{text}" for text in signature.decorators if text != "overload")
        line = f"{name}({', '.join(parameters)}){returns}"
        if len(line) > LINE_LENGTH:
            line = "".join([f"{name}(\n", *(f"    {p},\n" for p in parameters), f"){returns}"])
        lines.append(line)
    # The manual's `python` blocks are programs, which tests run.
    return "\n".join(["```py", *lines, "```"])


def _code(text: str) -> str:
    """No way of writing `|` inside code in a table suits both GitHub and Python-Markdown."""
    text = re.sub(r"Literal\[(.*?)\]", lambda match: match[1].replace(", ", " | "), text)
    if re.search(r"\[[^\]]*\|", text):
        return f"<code>{text.replace('|', '&#124;').replace('[', '&#91;')}</code>"
    return " or ".join(f"`{part}`" for part in text.split(" | "))


def _cell(doc: str) -> str:
    return " ".join(doc.split()).replace("|", "&#124;")
