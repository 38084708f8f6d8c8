"""The indexes behind `find`, `find_all` and `each` agree with looking at every entity."""

import random

import footlight as fl


class Guard(fl.Mesh):
    pass


class Captain(Guard):
    pass


class Patrol(fl.ScriptBase):
    pass


def tree(entity):
    return [entity, *(below for child in entity.children for below in tree(child))]


def test_searches_follow_random_edits():
    chance, scene = random.Random(1), fl.Scene()
    top = scene.add(fl.Object())
    for _ in range(300):
        everyone = tree(top)
        one, name = chance.choice(everyone), chance.choice("ab")
        match chance.randrange(7):
            case 0 if one != top:
                one.destroy()
            case 1 if one != top:
                one.parent = chance.choice([e for e in everyone if e not in tree(one)])
            case 2 if one != top:
                one.name = name
            case 3:
                one.attach(Patrol())
            case _:
                scene.add(chance.choice([Guard, Captain, fl.Light, fl.Mesh])(name=name), one)
        everyone = tree(top)
        for kind in (Guard, Captain, fl.Light, fl.Mesh):
            assert scene.find_all(kind) == [e for e in everyone if isinstance(e, kind)]
        assert scene.find_all(Patrol) == [e.script(Patrol) for e in everyone if e.script(Patrol)]
        by_age = sorted((e for e in everyone if e.name == name), key=lambda e: e.id)
        assert scene.find_all(fl.Object, name) == by_age
        under = chance.choice(everyone)
        if below := [e for e in by_age if e in tree(under)[1:]]:
            assert under.find(name) == below[0]
