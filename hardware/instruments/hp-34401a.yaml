instrument: HP, Agilent or Keysight 34401A multimeter, set to RS-232, 9600 baud, 8 bits and no parity
sources:
  - the user's guide, pages 148, 158 and 165
  - &gain the service guide, page 69 (one-year limits at full scale, with 6½ digits)
  - github.com/pymeasure/pymeasure, hp34401A.py
tried: It has not been run on the real instrument.
driver: serial
framing: 8N2
timeout: 3 s
identify: {query: "*IDN?", expect: 34401A, wake: "SYST:REM"}
errors: "SYST:ERR?"
# Ranges are fixed, so that the limit at full scale bounds each reading.
observe:
  volts_10:
    <<: &reading {query: READ?, length: 15}
    via: {function: volts_10}
    unit: V
    range: [-10 V, 10 V]
    accuracy: 400 uV
    source: *gain
  volts_1:
    <<: *reading
    via: {function: volts_1}
    unit: V
    range: [-1 V, 1 V]
    accuracy: 47 uV
    source: *gain
  volts_100:
    <<: *reading
    via: {function: volts_100}
    unit: V
    range: [-100 V, 100 V]
    accuracy: 5.1 mV
    source: *gain
  amps_1:
    <<: *reading
    via: {function: amps_1}
    unit: A
    range: [-1 A, 1 A]
    accuracy: 1.1 mA
    source: *gain
  ohms_10k:
    <<: *reading
    via: {function: ohms_10k}
    unit: ohm
    range: [-2 ohm, 10 kohm]
    accuracy: 1.3 ohm  # with 0.2 ohm for two wires and no null
    source: *gain
  ac_volts:
    <<: *reading
    via: {function: ac_volts}
    unit: V
    range: [0 V, 750 V]
act:
  function:
    choices:
      volts_1: CONF:VOLT:DC 1,1E-6
      volts_10: CONF:VOLT:DC 10,1E-5
      volts_100: CONF:VOLT:DC 100,1E-4
      amps_1: CONF:CURR:DC 1,1E-6
      ohms_10k: CONF:RES 10000,0.01
      ac_volts: CONF:VOLT:AC
    safe: volts_100
