# The circuit on the mock bench: a 5 V linear regulator at the end of a supply lead. All in SI.
healthy:
  reference: 5.0
  dropout: 2.0
  output_resistance: 0.015
  quiescent_current: 0.005
  lead_resistance: 0.05
  input_shunt: 1.0e+6
  thermal_resistance: 8.0  # K/W, junction to air
faults:
  short: {input_shunt: 0.4}
  lossy-lead: {lead_resistance: 3.1}
  drifted-reference: {reference: 5.24}
  thermal-foldback: {thermal_resistance: 35.0}  # the heat sink has come off
