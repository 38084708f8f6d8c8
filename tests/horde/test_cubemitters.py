from footlight.formats.horde.cubemitter import load_cubemitter


def load(folder, document):
    folder.write({"a.cubemitter.json": document})
    return load_cubemitter(folder.reader.paths, folder.files[0])


def test_aliases_are_normalised_and_switched_off_keys_dropped(folder):
    origin = {"shape": "CUBE", "values": [1, 2, 3]}
    emitter = load(folder, {"emission": {"origin": origin, "rate_": 1}, "_particle": 2})
    described = {"surface": "CUBOID", "values": [1, 2, 3]}
    assert emitter.document == {"emission": {"origin": described}, "loops": True}
    assert emitter.surface_values == (1, 2, 3, 0, 0, 0)
    assert folder.faults == []


def test_every_kind_becomes_curves_and_oddities_only_warn(folder):
    emitter = load(
        folder,
        {
            "emission": {
                "rate": {"kind": "BURST", "values": [[50, 2, 4], [0, 3]]},
                "angle": {"kind": "CURVE", "values": [1, 2]},
            },
            "particle": {
                "speed": {"start": {"kind": "RANDOM_BETWEEN", "values": [1, 2]}},
                "color": {"start": {"kind": "CONSTANT", "values": [1, 0, 0]}},
            },
        },
    )
    assert {name: channel.curves for name, channel in emitter.channels.items()} == {
        "emission.rate": (((0, 3, 3), (50, 2, 4)),),
        "speed.start": (((0, 1),), ((0, 2),)),
        "color.start": (((0, 1, 0, 0, 1),),),
    }
    assert [(severity, code) for severity, _, code in folder.faults] == [("warning", "bad-value")]
