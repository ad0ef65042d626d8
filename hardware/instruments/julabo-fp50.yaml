instrument: Julabo FP50 circulating bath. Give the 'baud', 'framing' and 'flow' that it is set to
sources:
  - github.com/ess-dmsc/lewis, devices/julabo
tried: It has not been run on the real instrument, only on lewis's simulation of it.
driver: serial
write_end: "\r"
identify: {query: VERSION, expect: JULABO}
observe:
  temperature: {query: IN_PV_00, unit: degC}
  external_temperature: {query: IN_PV_01, unit: degC}
act:
  set_temperature:  # one outside its own limits is ignored, so it is read back
    command: "OUT_SP_00 {value:.1f}"
    unit: degC
    range: [0 degC, 200 degC]
    safe: 20 degC
    read_back: IN_SP_00
  circulation:
    choices: {on: OUT_MODE_05 1, off: OUT_MODE_05 0}
    safe: off
    read_back: {query: IN_MODE_05, choices: {on: 1, off: 0}}
