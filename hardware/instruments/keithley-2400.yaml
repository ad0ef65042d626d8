instrument: Keithley 2400 SourceMeter as a voltage source, with its RS-232 terminator set to CR
sources:
  - &manual the 2400 series user's manual, pages 14-14 and 18-50, and its specifications
  - github.com/pymeasure/pymeasure, keithley2400.py
  - for status bits but the first, the manual of the related model 6430
tried: It has not been run on the real instrument.
driver: serial
write_end: "\r"
read_end: "\r"
timeout: 3 s
identify: {query: "*IDN?", expect: MODEL 2400}
errors: ":SYST:ERR?"
start:
  - ":FORM:ELEM VOLT,CURR,RES,TIME,STAT"
  - ":SENS:FUNC:CONC ON"
  - ":SENS:FUNC 'VOLT','CURR'"
# A field that is sourced and not measured holds the set-point. Only the status tells.
observe:
  voltage:
    query: ":READ?"
    reply: "{value},{skip},{skip},{skip},{status}"
    bits_set: {11: "the voltage is a set-point, and is not measured"}
    bits_clear: {0: overload}
    unit: V
    range: [-20 V, 20 V]
    accuracy: 0.015 % + 1.5 mV  # one year, on the 20 V range that set_voltage selects
    source: *manual
  current:
    query: ":READ?"
    reply: "{skip},{value},{skip},{skip},{status}"
    bits_set: {12: the current is not measured}
    bits_clear: {0: overload}
    unit: A
  resistance:
    query: ":READ?"
    reply: "{skip},{skip},{value},{skip},{status}"
    bits_clear: {0: overload}
    unit: ohm
  compliance:
    query: ":READ?"
    reply: "{skip},{skip},{skip},{skip},{value}"
    bit: 3
    choices: {yes: 1, no: 0}
act:
  current_limit:
    command: ":SENS:CURR:PROT {value}"
    unit: A
    range: [1 uA, 1.05 A]
    safe: 100 uA
  set_voltage:
    command: ":SOUR:FUNC VOLT;:SOUR:VOLT:RANG 20;:SOUR:VOLT {value}"
    unit: V
    range: [-20 V, 20 V]
    safe: 0 V
  output: {choices: {on: ":OUTP 1", off: ":OUTP 0"}, safe: off}
