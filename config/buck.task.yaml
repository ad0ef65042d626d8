# End-of-line test. `cognizer demo buck` runs it on a simulated bench.
goal: The buck converter gives 5 V at up to 2 A, from 9 V to 24 V
budget: 3 min
params: {soak: 60 s}
let:
  iin: input_shunt / 0.1 ohm
  iout: output_shunt / 0.1 ohm
  efficiency: {value: vout * iout / (vin * iin), unit: "%"}
  loss: vin * iin - vout * iout
given: {supply_limit: 2 A, supply_voltage: 12 V, supply_output: on, load_current: 2 A, load_input: on}
record: [vout, ripple]
patterns: []
claims:  # checked in this order, so the soak comes after all that its heat would change
  no short:
    gate: true
    check: input_resistance > 1 kohm and output_resistance > 1 kohm
    assumes:
      input not shorted: input_resistance > 1 kohm
      output not shorted: output_resistance > 1 kohm
  starts up:
    gate: true
    given: {supply_limit: 0.2 A, supply_voltage: 12 V, supply_output: on}
    check: vout within 3 % of 5 V
    assumes:
      not overloaded: supply_mode == CV
      power reaches the board:
        check: vin >= 11 V
        remedy: {ask: Reseat the input lead.}
      right divider:
        check: vcapacitor / vfeedback within 2 % of 4.07
        valid_if: vfeedback > 0.5 V
  line regulation:
    given: {load_current: 1 A}
    sweep: {supply_voltage: [9 V, 12 V, 24 V]}
    check: spread(vout) <= 25 mV
    assumes:
      loop holds its reference: vfeedback within 6 mV of 1.23 V
  load regulation:
    sweep: {load_current: [0.1 A, 1 A, 2 A]}
    check: spread(vout) <= 50 mV
    valid_if: abs(load_draws - load_current) <= 20 mA
    assumes:
      sound output trace: vcapacitor - vout <= 30 mohm * iout + 2 mV
  efficiency:
    sweep: {load_current: [1 A, 2 A]}
    check: min(efficiency) >= 80 %
    record: efficiency
    assumes:
      sound inductor: vinductor / iout <= 0.1 ohm
  ripple: ripple <= 20 mV
  thermal soak:
    hold: soak
    check: case <= 70 degC
    record: case
    assumes:
      usual loss: loss <= 2.2 W
      heat gets away: (case - air) / loss <= 28 degC/W
  power light: led == green
