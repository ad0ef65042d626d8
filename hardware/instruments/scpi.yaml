instrument: Any SCPI meter. In the rig, put its model in 'identify' and give each 'accuracy'
sources:
  - github.com/sigrokproject/libsigrok, src/hardware/scpi-dmm
tried: It has not been run on the real instrument.
driver: serial
timeout: 3 s
identify: {query: "*IDN?", expect: NAME THE MODEL IN THE RIG}
errors: "SYST:ERR?"
observe:
  voltage: {query: "MEAS:VOLT:DC?", unit: V}
  current: {query: "MEAS:CURR:DC?", unit: A}
