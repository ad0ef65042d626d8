instrument: A balance that speaks Mettler Toledo's MT-SICS. Give its model's accuracy in the rig
sources:
  - https://www.manualshelf.com/manual/mettler-toledo/at-balances/2-operating-instructions-english/page-87.html
  - github.com/instrumentkit/InstrumentKit, mettler_toledo/mt_sics.py
tried: It has not been run on the real instrument.
driver: serial
write_end: "\r\n"
timeout: 10 s  # S waits until the weight is stable
identify: {query: I4, expect: I4 A}
refusals:
  S D: not settled
  S I: busy, or it never settled
  S +: overload
  S -: underload
  ES: it did not understand
  ET: the query was damaged
  EL: it cannot do that
observe:
  weight: {query: S, reply: "S S {value} {unit}", unit: g}
