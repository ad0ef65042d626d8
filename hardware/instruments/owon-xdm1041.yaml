instrument: Owon XDM1041 multimeter
sources:
  - &manual the user manual, page 38 (slow rate, 18 to 28 degC, after 30 minutes)
  - github.com/TheHWcave/OWON-XDM1041, SCPI
  - github.com/ElDuderino/XDM1041Python
tried: It has not been run on the real instrument.
driver: serial
baud: 115200
gap: 100 ms
conversion: 400 ms  # it answers with its last one
ignore: OK  # one firmware says so three times to anything
identify: {query: "*IDN?", expect: XDM1041}
start: RATE S
observe:
  volts_5:
    query: MEAS1?
    via: {function: volts_5}
    unit: V
    range: [-5 V, 5 V]
    accuracy: 0.05 % + 0.5 mV
    source: *manual
  volts_50:
    query: MEAS1?
    via: {function: volts_50}
    unit: V
    range: [-50 V, 50 V]
    accuracy: 0.05 % + 5 mV
    source: *manual
  amps_5:
    query: MEAS1?
    via: {function: amps_5}
    unit: A
    range: [-5 A, 5 A]
    accuracy: 0.5 % + 1 mA
    source: *manual
act:
  function:  # MEAS1? is of whichever is active, so that is read back
    choices: {volts_5: "CONF:VOLT:DC 5", volts_50: "CONF:VOLT:DC 50", amps_5: "CONF:CURR:DC 5"}
    safe: volts_50
    read_back: {query: FUNC1?, choices: {volts_5: VOLT, volts_50: VOLT, amps_5: CURR}}
