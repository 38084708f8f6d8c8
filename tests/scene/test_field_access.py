"""Setting one field changes the component in place only where nobody can tell."""

import weakref
from functools import cached_property

import pytest

import footlight as fl
from footlight.assets.material_values import main_values, material_texels, pack
from footlight.scene.components import LightComponent, MeshComponent


class Fuel(fl.Component):
    key = "fuel"
    litres: float = 1.0


class Ring(fl.Component):
    key = "ring"
    radius: float = 1.0

    @cached_property
    def diameter(self):
        return 2 * self.radius


@pytest.mark.parametrize("hold", [lambda c: lambda: c.litres, lambda c: vars(c).values])
def test_a_component_that_was_handed_out_never_changes(hold):
    tank = fl.Scene().add(fl.Object(fuel={"litres": 5}))
    read = hold(tank.get(Fuel))
    before = repr(read())
    for litres in (6.0, 7):
        tank.fuel.litres = litres
    assert repr(read()) == before
    assert repr(tank.get(Fuel)) == "Fuel(litres=7.0)"


def test_a_weakly_held_component_is_replaced():
    tank = fl.Scene().add(fl.Object(fuel={"litres": 5}))
    held = weakref.ref(tank.get(Fuel))
    tank.fuel.litres = 6.0
    assert held() is None


def test_entities_that_share_a_component_change_apart():
    lamps = fl.Scene().spawn(fl.Light(intensity=2), [(0, 0, 0), (1, 0, 0)])
    lamps[0].intensity = 3.0
    assert [lamp.intensity for lamp in lamps] == [3, 2]


def test_systems_learn_of_each_change():
    scene, seen = fl.Scene(), []
    lamp = scene.add(fl.Light())
    table = scene.world.table(LightComponent)
    table.changed.add(lambda row: seen.append(table.get(row).intensity))
    lamp.intensity = 2.0
    for _, light in scene.each(LightComponent):
        light.intensity += 1
    lamp.intensity = lamp.intensity
    assert seen == [2, 3]


def test_a_cached_property_follows_its_fields():
    entity = fl.Scene().add(fl.Object(ring={}))
    assert entity.ring.diameter == 2
    entity.ring.radius = 4.0
    assert entity.ring.diameter == 8


def test_a_colour_that_turns_translucent_changes_how_it_is_drawn():
    scene = fl.Scene()
    mesh, tinted = scene.add(fl.Mesh()), []
    for color in [(1.0, 0.0, 0.0), (1.0, 0.0, 0.0, 0.5), (0, 1, 0, 0.25), "blue"]:
        mesh.color = color
        tinted.append(scene.world.renderable(scene.row_of(mesh)).tinted)
    assert tinted == [False, True, True, False]
    assert mesh.get(MeshComponent).color == mesh.color == fl.Color(0, 0, 1)


def test_changing_a_shared_material_leaves_the_other_mesh_alone():
    scene, shared = fl.Scene(), fl.Material(roughness=0.25)
    first, second = (scene.add(fl.Mesh(material=shared)) for _ in range(2))
    for roughness in (0.5, 0.75):
        first.material = first.material.changed(roughness=roughness)
    assert (first.material.roughness, second.material.roughness) == (0.75, 0.25)
    assert hash(first.material) == hash(fl.Material(roughness=0.75))


def test_a_material_is_packed_as_the_shaders_expect():
    colors = {"color": (0.1, 0.2, 0.3, 0.4), "emissive": (2, 3, 4), "specular": (5, 6, 7)}
    material = fl.Material(**colors, emissive_strength=8, shininess=9, metallic=0.5)
    assert list(material_texels(material)) == pack(main_values(material).values())
