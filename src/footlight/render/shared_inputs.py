"""Where a material's inputs come from, for objects that do not give their own."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from footlight.assets.inputs import Numbers
from footlight.assets.material import MaterialAsset, Pass


class SharedInputs(NamedTuple):
    environment: Mapping[str, Numbers]
    links: tuple[MaterialAsset, ...]
    """The stage's link, then the light's material."""
    set_by_pipeline: Mapping[str, Mapping[str, Numbers]]
    """By the material's name."""

    def of(self, material: MaterialAsset) -> dict[str, Numbers]:
        """Return a material's inputs. Links override it, and it overrides the environment."""
        inputs = dict(self.environment)
        for source in (material, *self.links, *link_chain(material)):
            inputs |= {**source.inputs, **self.set_by_pipeline.get(source.name, {})}
        return inputs

    def copy(self) -> "SharedInputs":
        by_name = {name: dict(inputs) for name, inputs in self.set_by_pipeline.items()}
        return SharedInputs(dict(self.environment), self.links, by_name)


def link_chain(material: MaterialAsset) -> Iterator[MaterialAsset]:
    while (link := material.link) is not None:
        yield (material := link)


def input_name(material_pass: Pass, uniform: str) -> str:
    """Return the name of the input that a uniform takes, or an empty one."""
    if (given := material_pass.uniforms.get(uniform)) is not None:
        return given.input or ""
    return "" if material_pass.program else uniform
