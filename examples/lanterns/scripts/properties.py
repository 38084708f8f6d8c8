"""What the level says about the things that the fox can touch. The editor shows these too."""

from typing import Annotated

import footlight as fl


class Hazard(fl.Property, id="hurt", title="Hurts"):
    knockback: Annotated[float, fl.Range(0, 20)] = 6.0


class Spring(fl.Property, id="leap", title="Springy"):
    height: Annotated[float, fl.Range(0, 20)] = 5.0
