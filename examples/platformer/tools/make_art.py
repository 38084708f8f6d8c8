"""Paints the sprites, the backgrounds, the interface and its font. It needs `fonttools`."""

import numpy as np
from fontTools.fontBuilder import FontBuilder
from fontTools.pens.ttGlyphPen import TTGlyphPen
from paint import ROOT, blank, color, drawn, foliage, grown, outlined, paste, save, sheet

# Each glyph is seven rows of five pixels, and each row is a digit in base 32.
GLYPHS = {
    "A": "ehhvhhh", "B": "uhhuhhu", "C": "ehggghe", "D": "uhhhhhu", "E": "vgguggv", "F": "vgguggg",
    "G": "ehgnhhf", "H": "hhhvhhh", "I": "s88888s", "J": "7111hhe", "K": "hikokih", "L": "ggggggv",
    "M": "hrllhhh", "N": "hpljhhh", "O": "ehhhhhe", "P": "uhhuggg", "Q": "ehhhlid", "R": "uhhuihh",
    "S": "fgge11u", "T": "v444444", "U": "hhhhhhe", "V": "hhhhaa4", "W": "hhhllrh", "X": "hha4ahh",
    "Y": "hha4444", "Z": "v1248gv", "0": "ehjlphe", "1": "4c4444e", "2": "eh168gv", "3": "u11e11u",
    "4": "26aiv22", "5": "vgu11he", "6": "egguhhe", "7": "v122444", "8": "ehhehhe", "9": "ehhf11e",
    "!": "ggggg0g", "?": "eh12404", ".": "000000g", ",": "000008g", ":": "00g00g0", "/": "224488g",
    "-": "000u000", "'": "gg00000", " ": "0000000",
}  # fmt: skip
EARS = {
    "up": "...ww..ww ..wpw.wpw ..wpw.wpw ..wpw.wpw ...ww.ww. ...ew.ew.",
    "back": "......... ww..ww... wpw.wpw.. .wpw.wpw. ..www.ww. ...ew.ew.",
    "flat": "......... ......... ......... .www.www. wppwwppww .eeww.ew.",
}
HEAD = "..wwwwwww.. .wwwwwwwww. ewwwwkwwkw. ewwwwkwwkww ewwppwwpwww .eewwwwwww."
TORSO = "...rrrrrrr ...RRrrrr. ww.ewwwww. wweewewww. ...eewwww."
LEGS = {
    "stand": "...ew..ww.. ...eww.www.",
    "stride": ".eee....www ee.........",
    "pass": "....eww.... .....www...",
    "gather": "..www..ee.. ........ee.",
    "leap": "..ew..ww... .ew..ww....",
}
SNAIL = """
    ...vvvvv....k.k
    ..vwvvvvV...y.y
    .vwvVVVvvV..y.y
    .vvVvvvVvV..yyy
    .vvVvVvVvV.yyyy
    .vvVvVVvvV.yypy
    .VvvVvvvVV.yyyg
    ..VVvVVVVyyyyg.
"""
CARROT = """
    ...l...l..  .m.lm.lm.m  .mmnlmlnm.  ..nnmmmn..  ....nn....  ..gggooo..  .gyggoooO.  .gygooooO.
    .ggoooOOO.  .gOOooooO.  ..gooooO..  ..goooOO..  ..gOoooO..  ...gooO...  ...goOO...  ....oO....
    ....oO....
"""
HEART = ".rr.rr. rwrrrrr rrrrrrR rrrrrrR .rrrrR. ..rrR.. ...R..."


def cell(*parts: tuple[str, int, int]) -> np.ndarray:
    canvas = blank(24, 24)
    for text, x, y in parts:
        paste(canvas, drawn(text), x, y)
    return outlined(canvas)


def rabbit(ears: str, legs: str, bob: int = 0, head: str = HEAD) -> np.ndarray:
    scarf = {"up": "..r .rR .R.", "back": "rr.r .RrR", "flat": "...r rrrR R..."}[ears]
    return cell(
        (LEGS[legs], 6, 21 + min(bob, 0)), (TORSO, 6, 16 + bob),
        (scarf, 5 + (ears == "up"), 15 + bob), (EARS[ears], 7, 4 + bob), (head, 7, 10 + bob),
    )  # fmt: skip


def coin(half_width: float) -> np.ndarray:
    picture, (y, x) = blank(24, 24), np.indices((24, 24)) - 11.5
    radius = np.hypot(x / half_width, y / 5)
    picture[radius < 1] = color("g")
    picture[(radius < 1) & (radius > 0.7) & (x + y < 0)] = color("y")
    picture[(radius < 1) & (radius > 0.7) & (x + y > 2)] = color("o")
    picture[9:15, 11:13] = color("y"), color("o")
    return outlined(picture, "B")


def flag(inks: str, phase: float | None) -> np.ndarray:
    picture = paste(blank(24, 24), drawn("yg gg" + " tb" * 20), 7, 1)
    for x in range(12 if phase is not None else 5):
        if phase is None:
            top, bottom = 11 + x, 20 - x // 2
        else:
            wave = round(np.sin(x * 0.6 - phase) * min(x / 4, 1))
            top, bottom = 3 + x // 3 + wave, 12 - x // 3 + wave
        picture[top:bottom, 9 + x], picture[bottom - 1, 9 + x] = color(inks[0]), color(inks[1])
    return outlined(picture)


def sparkle(radius: int) -> np.ndarray:
    picture, (y, x) = blank(24, 24), abs(np.indices((24, 24)) - 12)
    picture[(x * y == 0) & (x + y <= radius + 1) & (x + y > radius * 1.3 - 4)] = color("w")
    picture[(x == y) & (x == radius * 2 // 3)] = color("y")
    return picture


def sprites() -> np.ndarray:
    hurt = HEAD.replace("wkwwkw. ", "wwwwww. ").replace("wwkwwkww", "wkkwwkkw")
    return sheet([
        rabbit("up", "stand"), rabbit("up", "stand", 1), rabbit("back", "stride", -1),
        rabbit("back", "pass"), rabbit("back", "gather", -1), rabbit("back", "pass", 1),
        rabbit("back", "leap", -1), rabbit("up", "stride", -2),
        rabbit("flat", "gather", 0, hurt), *map(coin, (5, 3.8, 1.6)), *map(sparkle, (2, 4, 6, 8)),
        cell((SNAIL, 4, 13), ("..yyyyyyyyyyyg. gggggggggggg...", 4, 21)),
        cell((SNAIL, 5, 14), ("...yyyyyyyyyg.. ..ggggggggggg..", 4, 21)),
        cell(("...vvwvvvV...k.k .vvVVvVVvvVV.y.y gggggggggggggggg", 4, 20)), flag("sS", None),
        *(flag("rR", n * np.pi / 2) for n in range(4)),
        *(cell((CARROT, 7, y)) for y in (2, 3, 4)),
    ], 8)  # fmt: skip


def backgrounds() -> None:
    random, (y, x) = np.random.default_rng(3), np.indices((224, 384))

    def wave(*terms: tuple[int, float]) -> np.ndarray:
        return np.sum([a * np.sin(x * n * np.pi / 192 + n * n) for n, a in terms], axis=0)

    inks = "#4f9be8", "#5faef0", "#78c2f4", "#98d6f4", "#bfe6ee", "#e6f0dc", "#ffeec8"
    band = (y - 12 + 3 * ((x + y) % 2)) // 19
    save(np.array([color(ink) for ink in inks])[band.clip(0, 6)][:160, :64], "sky")

    clouds = blank(384, 224)
    for left, top, size in (10, 30, 11), (120, 58, 7), (205, 24, 9), (300, 50, 12):
        puffs = [
            (n * size + 16, 30 - r // 2, r)
            for n, r in enumerate(np.outer((5, 8, 12, 8, 5), size).ravel() // 10)
        ]
        cloud, (v, u) = blank(96, 31), np.indices((31, 96))
        for ink, lift in ("#d4e8fa", 0), ("#ffffff", 3):
            for cx, cy, radius in puffs:
                inside = np.hypot(u - cx + lift / 3, v - cy + lift) < radius - lift / 3
                cloud[inside & (v < 31 - lift)] = color(ink)
        paste(clouds, cloud, left, top - 20)
    save(clouds[:72], "clouds")

    peaks = blank(384, 224)
    for middle, top in (130, 84), (330, 80), (50, 66), (230, 58), (180, 98):
        across = (x - middle + 192) % 384 - 192
        inside = y > top + abs(across) * 0.85 + wave((17, 1.5), (41, 0.8))
        shade = across > (y - top) * 0.25 + 3 * np.sin(y * 0.3) - 1
        snow = y < 88 + wave((23, 3), (53, 2.5))
        for mask, ink in (
            (inside, "#a4bce6"),
            (shade, "#8ca4dc"),
            (snow, "#f4f6ff"),
            (snow & shade, "#c8d4f4"),
        ):
            peaks[inside & mask] = color(ink)
    save(peaks[56:160], "peaks")

    hills = blank(384, 224)
    for level, terms, ink in (128, ((2, 7), (5, 3)), "#8cc8c8"), (146, ((3, 6), (4, 4)), "#68b4ac"):
        ridge = level + wave(*terms)
        hills[y > ridge] = color(ink)
        for middle in random.integers(384, size=36):
            down = y - ridge[0, middle] + random.integers(8, 16)
            hills[
                (down > 0)
                & (down < 20)
                & (abs((x - middle + 192) % 384 - 192) < down / 4 + down % 3 / 2)
            ] = color(ink)
    save(hills[100:200], "hills")

    woods = blank(384, 224)
    woods[176:] = color("#35807c")
    for top, inks_ in (
        (140, ["#44948a", "#4ea290", "#62b496"]),
        (158, ["#35807c", "#3c8c82", "#489a88"]),
    ):
        for left in random.permutation(16) * 24:
            crown = foliage(48, 48, [(24, 24, int(random.integers(14, 21)))], inks_)
            paste(woods, crown, left + top, top + int(random.integers(12)))
    save(woods[140:], "woods")


def glyph(letter: str) -> np.ndarray:
    bits = np.array([[int(row, 32) >> 4 - x & 1 for x in range(5)] for row in GLYPHS[letter]], bool)
    return bits[:, : np.flatnonzero(bits.any(axis=0)).max(initial=2) + 1]


def font() -> None:
    """At size 8, one of its pixels is one unit. Small letters show as capitals."""
    names, outlines, metrics = {letter: f"u{ord(letter):04X}" for letter in GLYPHS}, {}, {}
    for letter, name in [("?", ".notdef"), *names.items()]:
        pen, bits = TTGlyphPen(None), glyph(letter)
        for row, column in np.argwhere(bits).tolist():
            left, bottom = column * 128, (6 - row) * 128
            pen.moveTo((left, bottom))
            for dx, dy in (0, 128), (128, 128), (128, 0):
                pen.lineTo((left + dx, bottom + dy))
            pen.closePath()
        outlines[name] = pen.glyph()
        metrics[name] = (bits.shape[1] + 1) * 128, int(bits.any(axis=0).argmax()) * 128
    builder = FontBuilder(1024)
    builder.setupGlyphOrder(list(outlines))
    builder.setupCharacterMap(
        {ord(c): name for it, name in names.items() for c in (it, it.lower())}
    )
    builder.setupGlyf(outlines)
    builder.setupHorizontalMetrics(metrics)
    builder.setupHorizontalHeader(ascent=1024, descent=-128)
    builder.setupNameTable({"familyName": "Clover", "styleName": "Regular"})
    builder.setupOS2()
    builder.setupPost()
    builder.save(ROOT / "art" / "font.ttf")


def logo(words: str) -> np.ndarray:
    bits = np.hstack([np.pad(glyph(letter), ((1, 2), (1, 0))) for letter in words + " "])[:, :-3]
    mask = grown(np.kron(bits, np.ones((3, 3), bool)))
    picture, y = blank(*mask.shape[::-1]), np.indices(mask.shape)[0]
    picture[np.roll(mask, 2, axis=0)] = color("O")
    for top, ink in (0, "w"), (5, "y"), (15, "g"):
        picture[mask & (y >= top)] = color(ink)
    return outlined(picture)


def frame(inks: str) -> np.ndarray:
    """Return a box for nine-slice scaling, from its light, middle and dark inks."""
    rows = "..kkkk.. .k1111k. k122222k k222222k k222222k k322223k .k3333k. ..kkkk.."
    return drawn(rows.translate(str.maketrans("123", inks)))


if __name__ == "__main__":
    save(sprites(), "sprites")
    backgrounds()
    font()
    save(logo("CLOVER HILLS"), "logo")
    for name, inks in ("panel", "Suk"), ("button", "mnN"), ("button_lit", "goO"):
        save(frame(inks), name)
    hearts = HEART.translate(str.maketrans("rwR", "ddD")), HEART
    icons = [outlined(paste(blank(12, 12), drawn(it), 2, 2)) for it in hearts]
    save(np.hstack([*icons, coin(5)[6:18, 6:18]]), "icons")
    logs = "tttttttttttttttt tbbbbbbyobbbbtbB bbBBbbboObbbbbbB bbbbbbboObbBBbbB BBBBBBBOOBBBBBBB"
    save(outlined(paste(blank(48, 7), np.tile(drawn(logs), (1, 3, 1))[:, :46], 1, 1)), "raft")
    save(drawn("w"), "speck")
