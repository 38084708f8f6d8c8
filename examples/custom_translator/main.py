"""Teach the OGRE script compiler a new kind of object, `weapon`, and list the weapons."""

import sys
from dataclasses import dataclass, field
from pathlib import Path

from footlight.assets.library import Library
from footlight.formats.ogre.compiler import Attribute, Compiler, Object, Translator
from footlight.formats.ogre.materials import MaterialDefinition
from footlight.formats.ogre.reader import ScriptReader


@dataclass
class Weapon:
    damage: int = 0
    material: str = "BaseWhite"
    enchantments: list[str] = field(default_factory=list)


class WeaponScripts:
    """A translator manager: it is shown every object, and answers for its own."""

    def __init__(self, scripts: ScriptReader) -> None:
        self.weapon = scripts.register_word("weapon")
        self.enchantment = scripts.register_word("enchantment")
        scripts.add_manager(self.translator_for)
        scripts.add_suffix(".weapon")

    def translator_for(self, node: Object) -> Translator | None:
        if node.id == self.weapon:
            return translate_weapon
        if node.id == self.enchantment and node.parent and node.parent.id == self.weapon:
            return translate_enchantment
        return None


def translate_weapon(compiler: Compiler, node: Object) -> None:
    node.context = weapon = compiler.define(node.name, Weapon(), node)
    for attribute in node.attributes:
        value = " ".join(attribute.values)
        if attribute.keyword != "material":
            weapon.damage = read_damage(compiler, attribute) or weapon.damage
        elif compiler.exists(MaterialDefinition, value):
            weapon.material = value
        else:
            compiler.error(attribute.where, "missing-asset", f"no material is named {value!r}")
    for child in node.objects:
        compiler.translate(child, node)


def translate_enchantment(compiler: Compiler, node: Object) -> None:
    assert node.parent
    weapon: Weapon = node.parent.context
    weapon.enchantments.append(node.name)
    weapon.damage += sum(read_damage(compiler, attribute) for attribute in node.attributes)


def read_damage(compiler: Compiler, attribute: Attribute) -> int:
    value = " ".join(attribute.values)
    if attribute.keyword != "damage":
        fix = compiler.suggest(attribute.keyword, ["damage", "material"])
        compiler.error(attribute.where, "unknown-key", f"{attribute.keyword} is unknown", fix=fix)
    elif not value.isdecimal():
        compiler.error(attribute.where, "bad-value", "damage needs a number", fix="write damage 5")
    else:
        return int(value)
    return 0


def main() -> int:
    library = Library()
    library.files.add(Path(__file__).parent)
    scripts = library.register(ScriptReader)
    WeaponScripts(scripts)
    for name in library.names(Weapon):
        print(f"{scripts.origin(Weapon, name)}: {name} is {library.get(Weapon, name)}")
    for diagnostic in library.report:
        print(diagnostic, file=sys.stderr)
    return 1 if library.report.errors else 0


if __name__ == "__main__":
    sys.exit(main())
