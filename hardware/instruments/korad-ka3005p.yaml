instrument: Korad KA3005P supply, also sold by Tenma (72-2540), RND and Velleman
sources:
  - http://sigrok.org/wiki/Korad_KAxxxxP_series
  - github.com/sigrokproject/libsigrok, src/hardware/korad-kaxxxxp
tried: It has not been run on the real instrument.
driver: serial
write_end: ""
read_end: ""
gap: 80 ms  # a Velleman with firmware 1.3 needs 530 ms
identify: {query: "*IDN?", expect: [KA3005P, 72-2540]}
observe:
  voltage:
    query: VOUT1?
    length: 5
    unit: V
    range: [0 V, 32 V]
    # It reports its set-point whenever the output is this close to that.
    accuracy: 0.2 V
    source: http://whiteboard.ping.se/HackValue/KoradPsu
  current: {query: IOUT1?, length: 5, unit: A, range: [0 A, 5.2 A]}
  mode: {query: STATUS?, length: 1, binary: true, bit: 0, choices: {CV: 1, CC: 0}}
act:
  current_limit:
    command: "ISET1:{value:.3f}"
    unit: A
    range: [0 A, 5 A]
    safe: 0 A
    read_back: {query: ISET1?, length: 5, stray: 1}
  set_voltage:
    command: "VSET1:{value:05.2f}"
    unit: V
    range: [0 V, 30 V]
    safe: 0 V
    read_back: {query: VSET1?, length: 5}
  output:
    choices: {on: OUT1, off: OUT0}
    safe: off
    read_back: {query: STATUS?, length: 1, binary: true, bit: 6, choices: {on: 1, off: 0}}
