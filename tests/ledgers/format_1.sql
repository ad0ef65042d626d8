-- A dump of a ledger that was written in format 1.
PRAGMA application_id = 1131374458;
PRAGMA user_version = 1;
BEGIN TRANSACTION;
CREATE TABLE actions (run TEXT NOT NULL REFERENCES runs, at_s REAL NOT NULL, control TEXT NOT NULL, value NOT NULL, unit TEXT NOT NULL, phase TEXT NOT NULL,
        reason TEXT NOT NULL, raw BLOB NOT NULL);
INSERT INTO "actions" VALUES('run-1',0.1,'supply_output','off','','commanded','',X'');
INSERT INTO "actions" VALUES('run-1',0.1,'supply_output','off','','acknowledged','',X'');
INSERT INTO "actions" VALUES('run-1',0.1,'supply_output','on','','commanded','',X'');
INSERT INTO "actions" VALUES('run-1',0.1,'supply_output','on','','acknowledged','',X'');
INSERT INTO "actions" VALUES('run-1',0.1,'supply_output','off','','made safe','',X'');
CREATE TABLE checks (run TEXT NOT NULL REFERENCES runs, at_s REAL NOT NULL, claim TEXT NOT NULL, whole INTEGER NOT NULL, status TEXT NOT NULL,
        reason TEXT NOT NULL, evidence TEXT NOT NULL);
INSERT INTO "checks" VALUES('run-1',0.1,'objective',0,'passed','meter.vin = 0 V','[1]');
INSERT INTO "checks" VALUES('run-1',0.1,'objective',1,'passed','every claim passed','[1]');
CREATE TABLE decisions (run TEXT NOT NULL REFERENCES runs, at_s REAL NOT NULL, claims TEXT NOT NULL, subject TEXT NOT NULL, route TEXT NOT NULL,
        channel TEXT NOT NULL, options TEXT NOT NULL, remaining_s REAL NOT NULL);
INSERT INTO "decisions" VALUES('run-1',0.1,'["objective"]','vin','act','meter.vin','[{"route": "act", "channel": "meter.vin", "price_s": 0.006, "available": true}, {"route": "descend", "channel": "", "price_s": null, "available": true}]',59.98);
INSERT INTO "decisions" VALUES('run-1',0.1,'["objective"]','vin','look','meter.vin','[{"route": "look", "channel": "meter.vin", "price_s": 0.002, "available": true}, {"route": "descend", "channel": "", "price_s": null, "available": true}]',59.976);
CREATE TABLE prices (run TEXT NOT NULL REFERENCES runs, at_s REAL NOT NULL, name TEXT NOT NULL, seconds REAL NOT NULL);
INSERT INTO "prices" VALUES('run-1',0.1,'supply_output',0.002);
INSERT INTO "prices" VALUES('run-1',0.1,'supply_output',0.002);
INSERT INTO "prices" VALUES('run-1',0.1,'meter.vin',0.1);
CREATE TABLE readings (run TEXT NOT NULL REFERENCES runs, at_s REAL NOT NULL, id INTEGER, channel TEXT NOT NULL, quantity TEXT NOT NULL, value, unit TEXT,
        low REAL, high REAL, standing TEXT, commanded TEXT NOT NULL, epoch INTEGER NOT NULL,
        raw BLOB NOT NULL, refusal TEXT);
INSERT INTO "readings" VALUES('run-1',0.1,1,'meter.vin','vin',0.0,'V',0.0,0.0,'measured','{"supply_output": "on"}',0,X'30452D39',NULL);
CREATE TABLE repairs (run TEXT NOT NULL REFERENCES runs, at_s REAL NOT NULL, claim TEXT NOT NULL, settings TEXT NOT NULL);
CREATE TABLE runs (id TEXT PRIMARY KEY, started_at TEXT NOT NULL, goal TEXT NOT NULL,
    task_name TEXT NOT NULL, task TEXT NOT NULL, devices TEXT NOT NULL, policy TEXT NOT NULL,
    budget_s REAL NOT NULL, required_standing TEXT NOT NULL,
    ended_at TEXT, verdict TEXT, reason TEXT, safe INTEGER, report TEXT);
INSERT INTO "runs" VALUES('run-1','2027-01-01T11:37:34.864+00:00','objective','task.yaml','given: {supply_output: on}
check: vin < 1 V
','[{"name": "meter", "rig": "rig", "peers": ["meter"], "instance": "0ea378459a104489af81eef773e6609c", "identity": "meter", "fault": "", "timeout_s": 1.0, "channels": [{"device": "meter", "quantity": "vin", "unit": "V", "choices": [], "accuracy_relative": 0.0, "accuracy_absolute": 0.0, "via": {}, "standing": "measured", "setpoint": false, "price_s": 0.002, "priced": false}], "controls": [{"device": "meter", "name": "supply_output", "unit": "", "choices": ["on", "off"], "low": 0.0, "high": 0.0, "resolution": 0.0, "safe": "off", "settle_s": 0.0, "affects": [], "price_s": 0.002}], "interlocks": []}]','{"repair": false, "settle_all": false, "backbones": 4, "depth": 8, "seconds_per_token": 0.001}',60.0,'attested','2027-01-01T11:37:34.866+00:00','verified','every claim passed',1,'{"run": "run-1", "goal": "objective", "verdict": "verified", "reason": "every claim passed", "standing": "measured", "required_standing": "attested", "repaired": false, "safe": true, "unsafe": [], "budget_s": 60.0, "spent_s": 0.10400000000000001, "safing_s": 0.0020000000000000018, "cost_s": null, "settings": {"supply_output": "on"}, "claims": [{"id": 1, "parent": 0, "name": "objective", "check": "vin < 1 V", "status": "passed", "reason": "meter.vin = 0 V", "backbone": "written", "discarded": false, "argued": false, "cost_s": null, "limits": [{"quantity": "vin", "low": null, "high": 1.0, "unit": "V"}], "commanded": {"supply_output": "on"}, "evidence": [1], "assumes": [], "analogies": [], "confidence": null}], "causes": [], "repairs": [], "evidence": [{"id": 1, "quantity": "vin", "value": 0.0, "unit": "V", "low": 0.0, "high": 0.0, "channel": "meter.vin", "standing": "measured", "commanded": {"supply_output": "on"}, "epoch": 0, "at_s": 0.10400000000000001}], "checks": [{"claim": "objective", "whole": false, "status": "passed", "reason": "meter.vin = 0 V", "evidence": [1], "at_s": 0.10400000000000001}, {"claim": "objective", "whole": true, "status": "passed", "reason": "every claim passed", "evidence": [1], "at_s": 0.10400000000000001}], "decisions": [{"claims": ["objective"], "subject": "vin", "route": "act", "channel": "meter.vin", "options": [{"route": "act", "channel": "meter.vin", "price_s": 0.006, "available": true}, {"route": "descend", "channel": "", "price_s": null, "available": true}], "remaining_s": 59.98}, {"claims": ["objective"], "subject": "vin", "route": "look", "channel": "meter.vin", "options": [{"route": "look", "channel": "meter.vin", "price_s": 0.002, "available": true}, {"route": "descend", "channel": "", "price_s": null, "available": true}], "remaining_s": 59.976}]}');
CREATE INDEX readings_by_run ON readings (run);
CREATE INDEX actions_by_run ON actions (run);
CREATE INDEX prices_by_run ON prices (run);
CREATE INDEX decisions_by_run ON decisions (run);
CREATE INDEX checks_by_run ON checks (run);
CREATE INDEX repairs_by_run ON repairs (run);
COMMIT;
