"""No value, from wherever it comes, puts a second command on a serial line."""

import re

import pytest
from asking import ask, translation, unit
from cognizer_ros.msg import Value
from cognizer_ros.srv import Intervene, Lease
from virtual_world import BENCH

from cognizer_ros.api import Session
from cognizer_ros.core.errors import InputError

SECOND = "OUTP:PROT:CLE"
JOINS = (";", "\n", "\r", " ", ",", "\\n", "\u2028", "\N{FULLWIDTH SEMICOLON}", "}{value};")
SMUGGLED = [f"{value}{join}{SECOND}" for value in ("1", "1 V", "on") for join in JOINS]
IN_THE_RIG = re.compile(
    "|".join(
        re.sub(r"\\{value.*", r"[0-9.]+", re.escape(text))
        for text in re.findall(r'"([^"]*)"', BENCH)
    )
)


def only_the_rigs_lines(lab):
    return lab.heard and all(IN_THE_RIG.fullmatch(line) for _, line in lab.heard)


def test_a_task_its_params_its_labels_and_a_store_send_only_the_rigs_own_lines(lab):
    lab.write("facts.csv", f'note,dropout\n"on;{SECOND}\n{SECOND}",2 V;{SECOND}\n')
    store = f"  facts: {{driver: store, file: {lab.folder}/facts.csv, observe: {{note: {{text: true}}, dropout: {{unit: V}}}}}}\n"
    lab.bench.rig.write_text(lab.bench.rig.read_text() + store)
    with Session(lab.bench.rig) as session:
        for text in SMUGGLED:
            quoted = text.encode("unicode_escape").decode()
            for control in ("supply_voltage", "supply_output"):
                task = lab.write("t.yaml", f'given: {{{control}: "{quoted}"}}\ncheck: iin < 1 A')
                with pytest.raises(InputError, match=r"t\.yaml:1: given"):
                    session.solve(task)
                task = lab.write(
                    "t.yaml", f"params: {{p: }}\ngiven: {{{control}: p}}\ncheck: iin < 1 A"
                )
                with pytest.raises(InputError, match=r"t\.yaml:[12]: (given|param)"):
                    session.solve(task, params={"p": text})
        task = lab.write(
            "t.yaml",
            "given: {supply_limit: 1.5 A, supply_voltage: 5 V, supply_output: on, load_current: 1 A}\n"
            "needs: [note, dropout]\ncheck: vout > 4.9 V",
        )
        labels = {"subject": f"1\n{SECOND}", "meta": {"lot": f";{SECOND}"}}
        result = session.solve(task, accept="simulated", repair=True, store=lab.store, **labels)
    assert result["verdict"] == "refuted" and SECOND in result["subject"]
    assert any(SECOND in str(each["value"]) for each in result["evidence"])
    assert only_the_rigs_lines(lab)


def test_a_direct_call_sends_only_the_rigs_own_lines(lab, call):
    lab.up()

    def intervene(control, **value):
        assert call(Lease, "supply/lease", operation="acquire", holder=SECOND).held
        keys = {"holder": SECOND, "control": control, "value": Value(**value)}
        return call(Intervene, "supply/intervene", **keys)

    for text in SMUGGLED:
        assert not intervene("supply_voltage", number=1.0, word=text).sent
        assert not intervene("supply_output", word=text).sent
        assert not intervene(f"supply_voltage;{SECOND}", number=1.0).sent
    for number in ("nan", "inf", "-1e300"):
        assert not intervene("supply_voltage", number=float(number)).sent
    assert intervene("supply_voltage", number=5e-324).accepted
    assert only_the_rigs_lines(lab) and {*lab.commands} == {("supply", "VOLT 0")}


def test_a_models_reply_sends_only_the_rigs_own_lines(lab, model):
    smuggled = {"supply_voltage": f"1 V;{SECOND}"}, {"supply_output": f"on;{SECOND}"}
    model.script["translate"] = [
        *(translation(given=given) for given in smuggled),
        translation("vout > 9 V"),
    ]
    model.script["expand"] = [
        {
            "units": [unit("iin < 1 A", given=s) for s in smuggled]
            + [unit("iin > 9 A", remedy=s) for s in smuggled]
        }
    ]
    model.script["order"] = [{"patterns": ["(checks of my own)"]}]
    status, result = ask(lab, model, "yes\n", "--repair", "--permit", "supply_voltage")
    assert status == 1 and "expand" in [each["purpose"] for each in result["consultations"]]
    assert only_the_rigs_lines(lab)
