"""Facts from SQLite, CSV and YAML."""

import sqlite3
from contextlib import closing

import pytest
from virtual_world import VirtualWorld

from cognizer_ros.core.errors import CognizerError

CSV = "part,dropout,kind\nLM7805,2 V,linear\n17,350 mV,ldo\n"
YAML = "- {part: LM7805, dropout: 2 V, kind: linear}\n- {part: 17, dropout: 0.35, kind: ldo}"
SQL = """CREATE TABLE "my parts" (part, dropout, kind);
INSERT INTO "my parts" VALUES ('LM7805', 2, 'linear'), (17, '350 mV', 'ldo');"""
FACTS = "observe: {dropout: {unit: V}, kind: {text: true}}"


def store(folder, name, content, keys="where: {part: 17}", facts=FACTS):
    if name.endswith(".db"):
        with closing(sqlite3.connect(folder / name)) as database:
            database.executescript(content)
    elif content is not None:
        (folder / name).write_bytes(content.encode())
    text = f"devices: {{sheets: {{driver: store, file: {name}, {keys}, {facts}}}}}"
    return VirtualWorld(text, folder=folder)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("p.csv", CSV),
        ("p.CSV", "\ufeff" + CSV.replace(",", " , ").replace("\n", ",,\r\n\r\n")),
        ("p.tsv", CSV.replace(",", "\t")),
        ("p.csv", CSV + '"17","0.35",ldo'),
        ("p.csv", "Parts, by type\n\n" + CSV.replace(",", ";").replace("part;d", "PART;D")),
        ("p.csv", CSV.replace("350 mV", '"0,35"') + "Exported by hand\n"),
        ("p.csv", "sep=;\r\n" + CSV.replace(",", ";").replace("350 mV", "3,50E-01")),
        ("p.csv", CSV.replace(",", ";").replace("350 mV", "350\u202f000,0µV")),
        ("p.csv", CSV.replace("dropout", "Dropout (mV)").replace("350 mV", "350")),
        ("p.csv", CSV.replace("kind\n", "kind\n,[µV],\n").replace("350 mV", '"350,000.0"')),
        ("p.csv", '"Parts; ""all"" of them"\n"a, b",' + CSV.replace("\n", "\nx,")[:-2]),
        ("p.yaml", YAML),
        ("p.db", SQL),
    ],
)
def test_each_kind_of_file_attests_the_same_fact(tmp_path, name, content):
    world = store(tmp_path, name, content)
    before = (tmp_path / name).read_bytes()
    result = world.run('check: dropout == 350 mV and kind == "ldo"')
    assert (result["verdict"], result["standing"]) == ("verified", "attested")
    assert result["evidence"][0]["note"] == f"{name}, part = 17"
    assert world.run("standing: measured\ncheck: dropout < 1 V")["verdict"] == "inconclusive"
    assert (tmp_path / name).read_bytes() == before


def test_a_map_of_rows_is_looked_up_by_key(tmp_path):
    text = "parts: {LM7805: {dropout: 2 V, kind: linear}, LM2940: {dropout: 0.5 V}}"
    world = store(tmp_path, "p.yml", text, "table: parts, where: {key: LM2940}")
    assert world.run("check: dropout == 0.5 V")["verdict"] == "verified"


@pytest.mark.parametrize(
    ("row", "words"),
    [
        ("18,1 V,ldo", "no row for p.csv, part = 17"),
        ("17,,ldo", "empty"),
        ("17,1 V,ldo\n17,2 V,ldo", "ambiguous"),
        ("17,1 A,ldo", "'dropout' in p.csv"),
        ('17,"1,500",ldo', "'1,500' could be 1500 or 1.5. Give the store 'decimal"),
        ('17,1.500,ldo\n18,"2,5",ldo', "'1.500' could be 1.5 or 1500"),
        ('17,"1,50,0",ldo', "is not a number"),
        (",mA,\n17,350,ldo", "its column is in 'mA'"),
        ("-,[kilovolt],\n17,350,ldo", "its column is in 'kilovolt'"),
        ("17,1 50,ldo", "is not a number"),
        ("17,n/a,ldo", "'dropout' in p.csv"),
    ],
)
def test_a_missing_or_doubtful_fact_is_never_guessed(tmp_path, row, words):
    result = store(tmp_path, "p.csv", f"part,dropout,kind\n{row}").run("check: dropout < 99 V")
    assert result["claims"][0]["status"] == "not_run" and words in result["reason"]


@pytest.mark.parametrize(
    ("name", "content", "keys", "words"),
    [
        ("p.csv", None, "where: {}", "p.csv"),
        ("p.csv", CSV.replace("350 mV,ldo", "0,35,"), "where: {}", "p.csv:3: 4 cells under 3"),
        ("p.csv", CSV.replace("dropout", "dropout (A)"), "where: {}", r"mean 'dropout \(A\)'"),
        ("p.csv", CSV.replace("2 V", "2,5 V"), "where: {}", "p.csv:2: 4 cells under 3"),
        ("p.csv", CSV.replace("kind", "dropout"), "where: {}", "one name"),
        ("p.csv", CSV, "where: {prat: 17}", "Did you mean 'part'"),
        ("p.csv", CSV, "where: {part: $kind}", "looked up by itself"),
        ("p.csv", CSV, "where: {part: $nothing}", "no quantity of this store"),
        ("p.xlsx", CSV, "where: {}", "kind of p.xlsx"),
        ("p.sqlite", CSV, "where: {}", "not a database"),
        ("p.sqlite", None, "where: {}", "cannot be read"),
        ("p.db", SQL + "CREATE TABLE other (x)", "where: {}", "needs a 'table'"),
        ("p.yaml", "[1, 2]", "where: {}", "a list of maps"),
    ],
)
def test_a_store_that_cannot_be_read_says_why(tmp_path, name, content, keys, words):
    with pytest.raises(CognizerError, match=words):
        store(tmp_path, name, content, keys)
    assert (tmp_path / name).exists() == (content is not None)


@pytest.mark.parametrize(
    ("cell", "keys", "check"),
    [
        ("1.500", "decimal: comma", "== 1500 V"),
        ("1,500", "decimal: comma", "== 1.5 V"),
        ("1.500", "decimal: point", "== 1.5 V"),
        ("1,500", "decimal: point", "== 1500 V"),
        ("-1.234,5", "where: {}", "== -1234.5 V"),
        ("1'234.5", "where: {}", "== 1234.5 V"),
        ("0.500", "where: {}", "== 0.5 V"),
        ("1.500", "where: {}", None),
        ("1.5", "decimal: comma", None),
    ],
)
def test_beside_semicolons_a_number_has_one_meaning_or_the_rig_says_which(
    tmp_path, cell, keys, check
):
    world = store(tmp_path, "p.csv", f"dropout;kind\n{cell};1.500", keys)
    result = world.run(f'check: dropout {check or "< 9 kV"} and kind == "1.500"')
    assert result["verdict"] == ("verified" if check else "inconclusive")


@pytest.mark.parametrize(("name", "content"), [("p.csv", CSV), ("p.yaml", YAML), ("p.db", SQL)])
def test_a_key_with_a_micro_sign_finds_its_row(tmp_path, name, content):
    (tmp_path / "board.yaml").write_bytes("part: 10µF".encode())
    facts = "observe: {part: {file: board.yaml, where: {}, text: true}, dropout: {unit: V}}"
    world = store(tmp_path, name, content.replace("LM7805", "10µF"), "where: {part: $part}", facts)
    assert world.run("check: dropout == 2 V")["verdict"] == "verified"


def test_a_key_stays_text_in_a_query(tmp_path):
    world = store(tmp_path, "p.db", SQL, """where: {part: "x' OR '1'='1"}""")
    assert "no row" in world.run("check: dropout < 99 V")["reason"]
