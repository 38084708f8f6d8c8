"""Footlight's `dataclass` against the standard one."""

import copy
import dataclasses
import inspect
import pickle
import pkgutil
from dataclasses import field, fields, replace
from importlib import import_module

import pytest
from hypothesis import given
from hypothesis import strategies as st

import footlight
from footlight.core.classes import dataclass
from footlight.core.state import Sampler

declarations = st.fixed_dictionaries(
    {"repr": st.booleans(), "compare": st.booleans(), "hash": st.none() | st.booleans()},
    optional={"kw_only": st.booleans()},
)
options = st.fixed_dictionaries(
    {key: st.booleans() for key in ("frozen", "eq", "slots", "kw_only")}
)
values = st.dictionaries(st.sampled_from("abcx"), st.integers(0, 1))


def declare(decorator, options, first, second, third):
    @decorator(**options)
    class Base:
        last: int = field(default=0, kw_only=True)
        a: int = field(**first)

    @decorator(**options)
    class Thing(Base):
        b: int = field(default=1, **second)
        c: tuple = field(default_factory=tuple, **third)

    return Thing


def outcome(function, *arguments, **keywords):
    try:
        return function(*arguments, **keywords)
    except (TypeError, AttributeError) as error:
        return type(error), str(error)


def behaviour(kind, one, other):
    first, second = outcome(kind, **one), outcome(kind, **other)
    if not (isinstance(first, kind) and isinstance(second, kind)):
        return repr((first, second))
    return [
        str(inspect.signature(kind)),
        repr((first, replace(first, b=7), copy.deepcopy(first))),
        (first == second, first == copy.copy(first), first == 3),
        outcome(lambda: hash(first) == hash(second)),
        outcome(setattr, first, "a", 5),
        repr(first),
        outcome(delattr, first, "b"),
    ]


@given(options, st.tuples(*[declarations] * 3), values, values)
def test_it_behaves_as_the_standard_one(options, declared, one, other):
    for given_values in ((one, other), ({**one, "a": 0}, {"a": 0})):
        ours, standard = (
            behaviour(declare(decorator, options, *declared), *given_values)
            for decorator in (dataclass, dataclasses.dataclass)
        )
        assert ours == standard


def test_every_class_of_footlight_has_the_standard_constructor():
    modules = pkgutil.walk_packages(footlight.__path__, "footlight.")
    names = [module.name for module in modules if not module.name.endswith("__main__")]
    members = (value for name in names for value in vars(import_module(name)).values())
    kinds = {v for v in members if isinstance(v, type) and "__dataclass_fields__" in vars(v)}
    assert len(kinds) > 250
    for kind in kinds:
        copies = [(f.name, f.type, copy.copy(f)) for f in fields(kind)]
        standard = dataclasses.make_dataclass("Standard", copies)
        ours, theirs = (str(inspect.signature(each.__init__)) for each in (kind, standard))
        assert ours == theirs, kind


def test_methods_of_its_own_are_kept():
    @dataclass(frozen=True)
    class Doubled:
        value: int

        def __post_init__(self):
            object.__setattr__(self, "value", 2 * self.value)

        def __hash__(self):
            return 7

    class Tagged(Doubled):
        pass

    tagged = Tagged(4)
    tagged.tag = "free"
    assert (tagged.value, hash(tagged), tagged.tag) == (8, 7, "free")
    for frozen, name in ((tagged, "value"), (Doubled(1), "tag")):
        with pytest.raises(dataclasses.FrozenInstanceError, match=name):
            setattr(frozen, name, 1)


def test_a_frozen_class_with_slots_can_be_pickled():
    sampler = Sampler(anisotropy=4)
    assert pickle.loads(pickle.dumps(sampler)) == sampler != Sampler()
