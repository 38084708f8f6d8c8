"""`material="NAME"` in scripts and in OGRE's XML meshes, for references and renaming."""

import re

from footlight.assets.files import File
from footlight.assets.material import MaterialAsset
from footlight.lsp.syntax import Analysis, Language, Names, Term, Token
from footlight.scripting.language import LANGUAGES

_USE = re.compile(r"""\bmaterial\s*+=\s*+(["'])([^"'\n]*+)\1""")
_MATERIAL = Term("material", names=Names(MaterialAsset))


class MaterialUses(Language):
    knows_paths = False

    def claims(self, file: File) -> bool:
        return file.name.lower().endswith((*LANGUAGES, ".mesh.xml"))

    def analyze(self, file: File, text: str) -> Analysis:
        return Analysis(
            [Token(*m.span(2), m[2], _MATERIAL, quoted=True) for m in _USE.finditer(text)]
        )
