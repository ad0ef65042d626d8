import json

from virtual_world import REGULATOR, VirtualWorld, regulator

from cognizer_ros.core.devices import Description
from cognizer_ros.core.plain import plain
from cognizer_ros.core.report import Report
from cognizer_ros.core.revive import revive, revive_settings


def test_a_report_and_its_devices_come_back_from_json():
    world = VirtualWorld(truth=regulator(lead=3.0))
    stored = json.loads(json.dumps(world.grow(REGULATOR, repair=True)))
    assert stored["repairs"] and plain(revive(Report, stored)) == stored
    for device in world.rig.devices.values():
        assert revive(Description, json.loads(json.dumps(plain(device)))) == device


def test_what_an_earlier_release_lacked_is_empty():
    report = revive(Report, {"verdict": "verified", "claims": [{"name": "old"}]})
    assert (report.subject, report.meta, report.cost_s) == ("", (), None)
    assert (report.claims[0].name, report.claims[0].analogies) == ("old", ())


def test_a_setting_is_shown_as_it_was_stored():
    texts = {"a": "-1.5 V", "b": "007", "c": "on", "d": "1e999", "e": "2 of them"}
    assert {each.control: each.shown for each in revive_settings(texts)} == texts
    assert revive_settings(texts)[0].value == -1.5
