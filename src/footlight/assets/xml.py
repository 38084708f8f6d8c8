"""XML parsing for every reader: no entities, no network, located errors."""

import re

from lxml import etree
from lxml.etree import _Element  # The name that lxml documents for its elements.

from footlight.assets.files import File
from footlight.core.diagnostics import ContentError

Element = _Element


def parse_xml(data: bytes, file: File, *, huge: bool = False) -> Element:
    """Return the root element, without comments, or raise `ContentError`.

    With `huge`, one element's text may be longer than 10 MB.
    """
    if entity := re.search(rb"<!ENTITY", data):
        where = file.at(data.count(b"\n", 0, entity.start()) + 1)
        fix = "remove the declaration and write its text in place"
        raise ContentError(where, "xml-entity", "XML entities are not read", fix=fix)
    parser = etree.XMLParser(
        resolve_entities=False,
        no_network=True,
        remove_comments=True,
        remove_pis=True,
        huge_tree=huge,
    )
    try:
        return etree.fromstring(data, parser)
    except etree.XMLSyntaxError as error:
        message = re.sub(r", line \d+, column \d+$", "", error.msg or "the file is empty")
        where = file.at(error.lineno or 1, error.offset or 0)
        raise ContentError(
            where, "syntax", f"broken XML: {message}", fix="correct the XML"
        ) from None
