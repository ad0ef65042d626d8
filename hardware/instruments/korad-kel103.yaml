instrument: Korad KEL103 electronic load, in constant current
sources:
  - github.com/vorbeiei/kelctl, KEL103-protocol.md
tried: It has not been run on the real instrument.
driver: serial
baud: 115200
gap: 100 ms
identify: {query: "*IDN?", expect: KEL103}
observe:
  voltage: {query: ":MEAS:VOLT?", reply: "{value}{unit}", unit: V}
  current: {query: ":MEAS:CURR?", reply: "{value}{unit}", unit: A}
  power: {query: ":MEAS:POW?", reply: "{value}{unit}", unit: W}
# No constant power or resistance: past their limits it takes another value, which may be higher.
act:
  set_current:  # this also selects constant current. It is read back because it may be clamped
    command: ":CURR {value:.3f}A"
    unit: A
    range: [0 A, 30 A]
    safe: 0 A
    read_back: {query: ":CURR?", reply: "{value}{unit}"}
  input:
    choices: {on: ":INP ON", off: ":INP OFF"}
    safe: off
    read_back: {query: ":INP?", choices: {on: ON, off: OFF}}
