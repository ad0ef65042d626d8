name: chip-model
devices:
  model:
    driver: sandbox
    script: model.py
    observe:
      peak: {unit: TOPS}
      efficiency: {unit: TOPS/W}
    act:
      rows: {range: [1, 1024], safe: 1}
      columns: {range: [1, 1024], safe: 1}
      clock: {unit: GHz, range: [0.1 GHz, 3 GHz], safe: 0.1 GHz}
      assumed_power: {unit: W, range: [0.1 W, 10 W], safe: 10 W}
unmeasured:
  power: {unit: W}
