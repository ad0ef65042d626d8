# With no claims to descend into, a failure is explained by patterns.
goal: The rail holds at full load
given: {supply_limit: 1.5 A, supply_voltage: 9 V, supply_output: on, load_current: 1 A}
# Without a permit they only look. With this one they may lower the supply and the load.
permit: {supply_voltage: [7 V, 9 V], load_current: [0 A, 1 A]}
check: vout within 2 % of 5 V
