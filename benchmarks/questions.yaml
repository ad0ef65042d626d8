# Questions about config/bench.rig.yaml, each with the task that it means. Both are model-labelled.
"Is vout above 4.9 V?":
  check: vout > 4.9 V
"Is the input current iin below 20 mA?":
  check: iin < 20 mA
"Is the supply in constant-voltage mode?":
  check: supply_mode == CV
"Is vin at least 7 V?":
  check: vin >= 7 V
"Is iout less than 1.2 A?":
  check: iout < 1.2 A
"Is the output voltage between 4.8 V and 5.2 V?":
  check: 4.8 V <= vout <= 5.2 V
"Is vout within 2 % of 5 V?":
  check: vout within 2 % of 5 V
"Does the board draw no more than 500 milliamps?":
  check: iin <= 500 mA
"Has the output fallen under 100 mV?":
  check: vout < 100 mV
"Is the supply limiting its current?":
  check: supply_mode == CC
"Is vin at least 2 V above vout?":
  check: vin - vout >= 2 V
"Is vout within 50 mV of 3.3 V?":
  check: vout within 50 mV of 3.3 V
"Does the input never exceed 12 volts?":
  check: vin <= 12 V
"Is vout over 4.5 V and iin under 1 A?":
  check: vout > 4.5 V and iin < 1 A
"Is the output power, vout times iout, below 6 W?":
  check: vout * iout < 6 W
"With the supply output on at 9 V, is vout above 4.9 V?":
  check: vout > 4.9 V
  given: {supply_voltage: 9 V, supply_output: on}
"With the supply output on at 12 V, is iin below 10 mA?":
  check: iin < 10 mA
  given: {supply_voltage: 12 V, supply_output: on}
"Switch the supply on at 1 V. Does the board draw less than 20 mA?":
  check: iin < 20 mA
  given: {supply_voltage: 1 V, supply_output: on}
"With the load set to 1 A, is iout above 0.95 A?":
  check: iout > 0.95 A
  given: {load_current: 1 A}
"With the load set to 500 mA, is iout within 20 mA of 0.5 A?":
  check: iout within 20 mA of 0.5 A
  given: {load_current: 0.5 A}
"With the supply on at 9 V, limited to 1.5 A, and a 1 A load, is vout within 2 % of 5 V?":
  check: vout within 2 % of 5 V
  given: {supply_limit: 1.5 A, supply_voltage: 9 V, load_current: 1 A, supply_output: on}
"With the supply on at 7 V, limited to 1 A, and a 0.5 A load, is vout at least 4.75 V?":
  check: vout >= 4.75 V
  given: {supply_limit: 1 A, supply_voltage: 7 V, load_current: 0.5 A, supply_output: on}
"With the supply on at 9 V and limited to 200 mA, does a 1 A load put it in CC mode?":
  check: supply_mode == CC
  given: {supply_limit: 0.2 A, supply_voltage: 9 V, load_current: 1 A, supply_output: on}
"With the supply on at 15 V, does the output stay below 5.25 V?":
  check: vout < 5.25 V
  given: {supply_voltage: 15 V, supply_output: on}
"With the supply on at 6 V, is vin more than 5.9 V?":
  check: vin > 5.9 V
  given: {supply_voltage: 6 V, supply_output: on}
"With the supply output off, is vout below 0.1 V?":
  check: vout < 0.1 V
"With the supply on at 9 volts, is the quiescent current, iin minus iout, under 8 mA?":
  check: iin - iout < 8 mA
  given: {supply_voltage: 9 V, supply_output: on}
"With the supply on at 10 V, is the input current between 1 mA and 10 mA?":
  check: 1 mA <= iin <= 10 mA
  given: {supply_voltage: 10 V, supply_output: on}
"With the supply on at 8 V, limited to 2 A, and a 1.5 A load, is the input at least 7.5 V?":
  check: vin >= 7.5 V
  given: {supply_limit: 2 A, supply_voltage: 8 V, load_current: 1.5 A, supply_output: on}
"With the supply on at 3 V, is the output off, that is, under 1.5 V?":
  check: vout < 1.5 V
  given: {supply_voltage: 3 V, supply_output: on}
