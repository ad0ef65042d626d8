instrument: Korad KA3005PS supply, which wants and sends line ends
sources:
  - github.com/sigrokproject/libsigrok, pull requests 47, 54 and 269
tried: It has not been run on the real instrument.
profile: korad-ka3005p
write_end: "\n"
read_end: "\n"
identify: {query: "*IDN?", expect: KA3005PS}
