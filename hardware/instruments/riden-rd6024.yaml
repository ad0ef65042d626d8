instrument: Riden RD6024 supply
sources:
  - github.com/Baldanos/rd6006, rd6006.py, where a tenth of register 0 is the model
  - https://github.com/wildekek/rdtech-esphome/issues/5
tried: It has not been run on the real instrument.
profile: riden-rd6006
identify: {register: 0, expect: [60240, 60241, 60242, 60243, 60244], serial_register: 1}
observe:
  current: {scale: 0.01}
act:
  current_limit: {scale: 0.01, range: [0 A, 24 A]}
