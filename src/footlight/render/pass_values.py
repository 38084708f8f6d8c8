"""The texels of `fl_material` for one generated pass: its surface's values and hook's inputs."""

from footlight.assets.material import MaterialAsset, Pass
from footlight.assets.material_values import pack
from footlight.gpu.gl import floats
from footlight.render import surfaces
from footlight.render.hooks import HookInput
from footlight.render.shared_inputs import SharedInputs, input_name
from footlight.render.tables import GpuTables
from footlight.scene.object_inputs import InputLayout


class PassValues:
    def __init__(
        self,
        tables: GpuTables,
        material: MaterialAsset,
        material_pass: Pass,
        hook_inputs: tuple[HookInput, ...],
        own: InputLayout,
        shared: SharedInputs,
    ) -> None:
        self._heap, self._material, self._pass = tables.heap, material, material_pass
        self._hook_inputs, self._own = hook_inputs, own
        self._time = 0.0
        self._inputs = self._input_values(shared)
        self._written = self._packed()
        self._texels = tables.add(self._written)
        self.first = self._texels.first

    def animate(self, time: float) -> None:
        """Evaluate its textures' transforms at a time."""
        self._time = time
        self._write()

    def set_inputs(self, shared: SharedInputs) -> None:
        """Give its hook's uniforms the values that they have for objects with none of their own."""
        if (inputs := self._input_values(shared)) != self._inputs:
            self._inputs = inputs
            self._write()

    def _input_values(self, shared: SharedInputs) -> list[tuple[float, ...]]:
        """Return what `hooks.value_names` names. -1 texels of its own: nothing gives a value."""
        inputs = shared.of(self._material) if self._hook_inputs else {}
        values: list[tuple[float, ...]] = []
        for uniform in self._hook_inputs:
            name, given = (
                input_name(self._pass, uniform.name),
                self._pass.uniforms.get(uniform.name),
            )
            value = inputs.get(name, given.value if given else None)
            padded = (*(value or ()), *[0.0] * 4 * uniform.texels)
            values.append(self._own.slots.get(name, (-1, -1 if value is None else 0)))
            values += (padded[4 * n : 4 * n + 4] for n in range(uniform.texels))
        return values

    def _packed(self) -> bytes:
        values = surfaces.parameters(self._pass.surface, self._time).values()
        return floats(*pack((*values, *self._inputs)))

    def _write(self) -> None:
        if (packed := self._packed()) != self._written:
            self._written = packed
            self._heap.write(self.first, packed)
