# A production bench for a 5 V, 2 A buck converter. `cognizer probe` finds the ports' names.
name: buck-line
interlocks:
  no power on ohms: not (supply_output == on and meter_function == ohms_10k)
devices:
  supply:
    profile: korad-ka3005p
    port: /dev/serial/by-id/your-supply
    observe:
      supply_mode: mode
    act:
      supply_limit: {from: current_limit, range: [0 A, 2 A]}
      supply_voltage: {from: set_voltage, range: [0 V, 24 V]}
      supply_output: {from: output, settle: 100 ms}
  load:
    profile: korad-kel103
    port: /dev/serial/by-id/your-load
    observe:
      load_draws: current
    act:
      load_current: {from: set_current, range: [0 A, 2 A]}
      load_input: input
  meter:
    profile: hp-34401a
    port: /dev/serial/by-id/your-meter
    observe:
      vin: {from: volts_100, via: {tap: input}}
      vout: {from: volts_10, via: {tap: output}}
      input_shunt: {from: volts_1, via: {tap: input_shunt}}
      output_shunt: {from: volts_1, via: {tap: output_shunt}}
      vfeedback: {from: volts_10, via: {tap: feedback}}
      vcapacitor: {from: volts_10, via: {tap: capacitor}}
      vinductor: {from: volts_10, via: {tap: inductor}}
      ripple: {from: ac_volts, via: {tap: output}, samples: 5}
      input_resistance: {from: ohms_10k, via: {tap: input}}
      output_resistance: {from: ohms_10k, via: {tap: output}}
  mux:  # a home-made relay board, which needs no profile
    driver: serial
    port: /dev/serial/by-id/your-mux
    banner: relays ready
    identify: {query: "*IDN?", expect: MUX-8}
    act:
      tap:
        choices:
          none: CH 0
          input: CH 1
          input_shunt: CH 2
          output: CH 3
          output_shunt: CH 4
          feedback: CH 5
          capacitor: CH 6
          inductor: CH 7
        safe: none
        settle: 10 ms
  probe:
    profile: arduino-lines
    port: /dev/serial/by-id/your-probe
    observe:
      case: {from: value, reply: "case={value} air={skip}", unit: degC, accuracy: 2 degC}
      air: {from: value, reply: "case={skip} air={value}", unit: degC, accuracy: 2 degC}
  operator:
    driver: person
    observe:
      led: {ask: What colour is the LED?, choices: [green, red, dark]}
