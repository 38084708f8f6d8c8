"""The fuzzer's targets still fit the code and the tests' writers. This needs no atheris."""

from pathlib import Path

import footlight as fl

ROOT = Path(__file__).parents[1]


def test_every_target_takes_a_sound_seed_and_faults_a_damaged_one(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(ROOT)
    from tools.fuzz.harness import Harness
    from tools.fuzz.targets import TARGETS

    package = Path(fl.__file__).parent
    modules = [".".join(path.relative_to(package).parts) for path in package.rglob("*.py")]
    for name, target in TARGETS.items():
        for prefix in target.modules.split():
            assert any(module.startswith(prefix) for module in modules), prefix
        with Harness(target, tmp_path / name) as harness:
            first, *others = harness.inputs
            assert [str(f) for f in harness.run(first) if f.severity == "error"] == [], name
            # Arithmetic raises ValueError, and has no diagnostics.
            assert harness.run(first[:1] + b"{[\xff") or name == "arithmetic", name
            for data in others:
                harness.run(data)


def test_the_dictionary_passes_over_a_lone_surrogate(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(ROOT)
    from tools.fuzz.mutator import dictionary

    (source := tmp_path / "a.py").write_text(r'WORDS = "key", "\ud800"', "utf-8")
    assert dictionary([source]) == [b"key"]
