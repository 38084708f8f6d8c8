"""Other text files, of which only the names of files and materials are known."""

import re

from footlight.assets.files import File
from footlight.assets.material import MaterialAsset
from footlight.lsp.syntax import ANY_FILE, Analysis, Language, Names, Term, Token
from footlight.scripting.language import LANGUAGES

_QUOTED = re.compile(r"""(?P<material>\bmaterial\s*=\s*)?(["'])(?P<name>[^"'\n]*+)\2""")
_LAST_WORD = re.compile(r"^[ \t]*(?:mtllib|map_\w+|bump|norm)\b.*[ \t](?P<name>\S+)", re.MULTILINE)
_SYNTAX = {
    **dict.fromkeys(
        (*LANGUAGES, ".toml", ".gltf", ".tmx", ".tsx", ".tmj", ".tsj", ".mesh.xml"), _QUOTED
    ),
    **dict.fromkeys((".obj", ".mtl"), _LAST_WORD),
}
_FILE, _MATERIAL = Term(names=ANY_FILE), Term("material", names=Names(MaterialAsset, files=True))


class PlainLanguage(Language):
    """It makes them count in references and renaming."""

    def claims(self, file: File) -> bool:
        return file.name.lower().endswith(tuple(_SYNTAX))

    def analyze(self, file: File, text: str) -> Analysis:
        analysis = Analysis()
        pattern = next(each for end, each in _SYNTAX.items() if file.name.lower().endswith(end))
        for match in pattern.finditer(text):
            term = _MATERIAL if match.groupdict().get("material") else _FILE
            analysis.add(Token(*match.span("name"), match["name"], term, quoted=True))
        return analysis

    def find(self, owner: File, path: str) -> File | None:
        return self.library.find(owner.sibling(path), exact=True) or self.library.find(path)
