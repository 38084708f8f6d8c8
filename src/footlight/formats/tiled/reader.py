"""The reader of Tiled's maps."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from footlight.assets.files import File
from footlight.assets.library import Reader
from footlight.assets.tilemap import TileMapAsset
from footlight.core.diagnostics import ContentError
from footlight.formats.tiled.documents import read_document
from footlight.formats.tiled.maps import MapLowering


class TiledReader(Reader):
    suffixes = (".tmx", ".tmj")
    threaded = True

    def read(self, kind: type, file: File, part: str) -> TileMapAsset | None:
        if kind is not TileMapAsset or part:
            return None
        try:
            return MapLowering(self.library, read_document(self.library, file)).lower()
        except RecursionError:
            message = "its groups or properties are nested too deeply"
            raise ContentError(file.at(1), "limit", message, fix="nest fewer of them") from None

    def lookup(self, kind: type, name: str) -> TileMapAsset | None:
        """Tiled also saves maps as .json, a suffix that other formats have too."""
        file = (
            self.library.find(name)
            if kind is TileMapAsset and name.lower().endswith(".json")
            else None
        )
        return self.read(kind, file, "") if file else None

    def contents(self, file: File) -> Iterable[tuple[type, str]]:
        return [(TileMapAsset, file.name)]

    def inspect(self, files: Sequence[File]) -> Mapping[str, Mapping[str, Any]]:
        maps = {
            file.name: {
                "area": list(asset.area),
                "cell_size": list(asset.cell_size),
                "tiles": len(asset.tiles),
                "layers": [layer.name for layer in asset.layers],
            }
            for file in files
            if (asset := self.library.get(TileMapAsset, file.name))
        }
        return {"tile_maps": maps} if maps else {}
