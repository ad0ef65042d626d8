# With no claims to descend into, a failure is explained by patterns.
goal: The rail holds at full load
given: {supply_limit: 1.5 A, supply_voltage: 9 V, supply_output: on, load_current: 1 A}
check: vout within 2 % of 5 V
