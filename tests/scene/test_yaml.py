"""The native YAML reader gives what libyaml gives, or leaves the text to it."""

import json
import random

import pytest
import yaml

from footlight.assets.yaml_data import outline_yaml, parse_with_libyaml, parse_yaml
from footlight.core.diagnostics import ContentError

KEYS = "entities", "children"
SAMPLE = """\
---
# A comment.
format: 1
base: &base {color: "#fff", list: [1, -2.5, a b, 'it''s']}
entities:
- name: "Caf\\u00e9: é"   # Another.
  id: 1
  mesh:
    source: builtin:cube
    material: {<<: *base, roughness: 0.5,}
  text: |
    two
     lines

  children:
    - &first {name: a, "id":2}
    -
      <<: *first
      empty:
      nested:
        - - 1
          - x
        - k: [
            {a: b}, # Within.
          ]
  after: a#b
  wrapped: one
    two
  quoted: "one
    two"
"""
PIECES = [*" \n\t-:#,[]{}'\"&*|>?!\\a1é\x85", ": ", "- ", "\n  ", " #fff", "---", "...", "*base"]


def described(data):
    if isinstance(data, dict):
        return {(key, key.line, key.quoted): described(item) for key, item in data.items()}
    if isinstance(data, list):
        return [described(item) for item in data]
    return data if data is None else (str(data), data.quoted)


def outcome(parse, text):
    try:
        return described(parse(text, "a.yaml"))
    except ContentError:
        return "refused"


def parse_outlined(text, file):
    outline = outline_yaml(text, file, KEYS, b"\1" * 99)
    for number, parent in enumerate(outline.table["parent"].tolist() if outline else ()):
        siblings = outline.document["entities"] if parent < 0 else outline.items[parent]["children"]
        siblings.append(outline.items[number])
    return outline and outline.document


def test_damaged_text_reads_as_libyaml_reads_it():
    chance = random.Random(1)
    for _ in range(3000):
        text = SAMPLE
        for _ in range(chance.randint(1, 3)):
            place = chance.randrange(len(text))
            text = text[:place] + chance.choice(PIECES) + text[place + chance.randint(0, 3) :]
        assert outcome(parse_yaml, text) == (wanted := outcome(parse_with_libyaml, text)), text
        if (outlined := outcome(parse_outlined, text)) is not None:
            assert outlined == wanted, text


DATA = {"entities": [{"name": "é", "at": (at := [1, 2]), "children": [{"at": at}, {}]}]}


@pytest.mark.parametrize(
    "text", [SAMPLE, yaml.safe_dump(DATA), json.dumps(DATA), json.dumps(DATA, indent=1)]
)
def test_what_people_and_programs_write_has_an_outline(text):
    outline = outline_yaml(text, "a.yaml", KEYS, b"\0\1\0")
    assert outline.table[["parent", "size"]].tolist() == [(-1, 3), (0, 1), (0, 1)]
    assert outline.items == {1: parse_with_libyaml(text, "")["entities"][0]["children"][0]}


def test_a_digest_follows_an_alias_and_not_the_lines_above():
    def digests(text):
        return outline_yaml(text, "", KEYS, b"").table["digest"]

    moved = SAMPLE.replace("entities:\n", "entities:\n\n")
    assert (digests(moved) == digests(SAMPLE)).all()
    renamed = SAMPLE.replace("name: a", "name: b")
    assert (digests(renamed) == digests(SAMPLE)).tolist() == [True, False, False]
