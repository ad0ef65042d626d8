# About silicon, so it keeps the default standing, which an executed model does not reach.
goal: The chip delivers 8 TOPS at 15 TOPS/W
given: {rows: 64, columns: 64, clock: 1 GHz, assumed_power: 0.5 W}
claims:
  fast enough: peak >= 8 TOPS
  efficient enough:
    check: efficiency >= 15 TOPS/W
    assumes:
      it draws 0.5 W at most: power <= 0.5 W
