instrument: Riden RD6006 supply
sources:
  - github.com/Baldanos/rd6006, registers.md
  - https://github.com/wildekek/rdtech-esphome/issues/5
tried: It has not been run on the real instrument.
driver: modbus
baud: 115200
# Other models scale the same registers differently. The RD6006P is 60065.
identify: {register: 0, expect: 60062, serial_register: 1}
observe:
  voltage: {register: 10, scale: 0.01, unit: V}
  current: {register: 11, scale: 0.001, unit: A}
  power: {register: 12, type: u32, scale: 0.01, unit: W}
  temperature: {register: 4, type: sign_and_u16, unit: degC}
  protection: {register: 16, choices: {none: 0, over_voltage: 1, over_current: 2}}
  mode: {register: 17, choices: {CV: 0, CC: 1}}
act:
  current_limit: {register: 9, scale: 0.001, unit: A, range: [0 A, 6 A], safe: 0 A}
  set_voltage: {register: 8, scale: 0.01, unit: V, range: [0 V, 60 V], safe: 0 V}
  output: {register: 18, choices: {on: 1, off: 0}, safe: off}
