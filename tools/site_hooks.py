"""MkDocs hooks that make a site of `docs/` and of whatever else in the repository it links to."""

import os
import re
from pathlib import Path

from mkdocs.config.defaults import MkDocsConfig
from mkdocs.structure.files import File, Files
from mkdocs.structure.pages import Page

ROOT = Path(__file__).resolve().parent.parent
DOCS = ROOT / "docs"
LINK = re.compile(r"(^```.*?^```)|\]\((?![a-z]+:|#)([^)#\s]+)", re.M | re.S)
"""A relative link's target is the second group; the first skips code blocks."""
NAMED_BLOCK = re.compile(r"^<!-- file: (.+?) -->\n+```(\w*)", re.M)
TABLE_ROW = re.compile(r"^\|.*", re.M)
IMAGES = ".jpg", ".png", ".gif", ".svg"
SHOWN_IN_FOLDERS = ".py", ".toml", ".yaml"


def on_files(files: Files, config: MkDocsConfig) -> Files:
    """Add the README as the front page, and every file or folder that a page links to."""
    pending = [ROOT / "README.md", *DOCS.glob("*.md")]
    seen = set()
    while pending:
        if (path := pending.pop()) in seen or not path.exists():
            continue
        seen.add(path)
        if path.suffix == ".md":
            links = LINK.findall(path.read_text(encoding="utf-8"))
            pending += (_target(path, link) for _, link in links if link)
        if DOCS in path.parents:
            continue
        if path.suffix in (".md", *IMAGES):
            files.append(File.generated(config, _site_path(path), abs_src_path=str(path)))
        else:
            files.append(File.generated(config, _site_path(path), content=_listing(path)))
    return files


def on_page_markdown(markdown: str, page: Page, config: MkDocsConfig, files: Files) -> str:
    """Point links at their targets' places in the site, and show the names of sample files."""
    if (source := page.file.abs_src_path) is None:
        return markdown

    def relinked(match: re.Match[str]) -> str:
        if match[1]:
            return match[0]
        target = _site_path(_target(Path(source), match[2]))
        return "](" + Path(os.path.relpath(target, Path(page.file.src_uri).parent)).as_posix()

    # In a table, GitHub needs `\|` inside code, and Python-Markdown would show the backslash.
    markdown = TABLE_ROW.sub(_unescaped, markdown)
    return NAMED_BLOCK.sub(_titled, LINK.sub(relinked, markdown))


def _unescaped(row: re.Match[str]) -> str:
    return re.sub(r"`.*?`", lambda code: code[0].replace("\\|", "|"), row[0])


def _titled(block: re.Match[str]) -> str:
    return f'```{block[2] or "text"} title="{block[1]}"'


def _target(page: Path, link: str) -> Path:
    path = (page.parent / link).resolve()
    return path / "README.md" if (path / "README.md").exists() else path


def _site_path(path: Path) -> str:
    if path == ROOT / "README.md":
        return "index.md"
    name = path.relative_to(DOCS if DOCS in path.parents else ROOT).as_posix()
    return name if path.suffix in (".md", *IMAGES) else f"{name}.md"


def _listing(path: Path) -> str:
    """Return a page that shows a source file, or a folder's scripts and scenes."""
    lines = [f"# {path.relative_to(ROOT).as_posix()}"]
    for file in sorted(path.iterdir()) if path.is_dir() else [path]:
        if file == path or file.suffix in SHOWN_IN_FOLDERS:
            text = file.read_text(encoding="utf-8")
            lines.append(f'````{file.suffix[1:] or "text"} title="{file.name}"\n{text}\n````')
    return "\n\n".join(lines)
