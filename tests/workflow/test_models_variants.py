"""Variants of two models in one campaign, on the HIP test double."""

from support import real_rocm


def test_code_objects_and_settings_are_compared_in_one_campaign(site):
    prefixes = {"hip-python": str(real_rocm.tool("hip-python"))}
    variants = [
        {"name": "plus", "model": "hip-python", "code_object": "xnack+"},
        {"name": "minus", "model": "hip", "code_object": "xnack-"},
        {"name": "no-sdma", "model": "hip", "env": {"HSA_ENABLE_SDMA": "0"}},
    ]
    sweep = {"models": ["hip", "hip-python"], "allocators": ["device"], "variants": variants}
    site.configure(site={"toolchains": [{"name": "default", "modules": ["rocm"], "prefixes": prefixes}]}, sweep=sweep)
    site.campaign(DOUBLE_GPU="MI250X")

    records = {(each.case.model, each.case.variant, each.case.xnack): each for each in site.records()}
    unrun = {case: record.reason for case, record in records.items() if record.status != "ok"}
    assert len(records) == 10
    assert unrun == {
        ("hip-python", "plus", 0): "a code object for gfx90a:xnack+ cannot run with XNACK off",
        ("hip", "minus", 1): "a code object for gfx90a:xnack- cannot run with XNACK on",
    }
    plain, no_sdma = records["hip", "default", 0], records["hip", "no-sdma", 0]
    assert (plain.env.get("HSA_ENABLE_SDMA"), no_sdma.env["HSA_ENABLE_SDMA"]) == (None, "0")
    assert no_sdma.command[0] == plain.command[0], "a setting that only a run reads needs no second build"
    assert records["hip-python", "plus", 1].device.xnack is True
    assert any("hip-python" in data.read_text() for data in site.results.glob("figures/**/*models*.csv"))
