# Tried in this order, so each may take it that those above found nothing, unless it `presumes` less.
patterns:
  overload:
    field: electronics
    presumes: []
    when: {role: [output, input], unit: V, objection: too low}
    uses:
      drawn: {role: input, unit: A}
      delivered: {role: output, unit: A}
      rated_current: {unit: A}
      current_limit: {control: true, unit: A}
      load: {control: true}
    needs: rated_current
    units:
      supply not in current limit:
        check: drawn < 0.97 * current_limit
        means: more is drawn than the supply allows
        assumes:
          idles with no load:
            given: {load: safe}
            check: drawn < 0.5 * current_limit
            means: a short on the board
      within its rating:
        check: delivered <= rated_current
        means: the load is more than the part is rated for

  constant current:
    field: electronics
    presumes: [overload]
    when: {role: [output, input], unit: V, objection: too low}
    uses:
      mode: {words: true}
    units:
      supply holds its voltage:
        check: mode != "CC"
        means: more is drawn than the supply allows

  dropout:
    field: electronics
    presumes: []
    when: {role: output, unit: V, objection: too low}
    uses:
      input: {unit: V}
      dropout: {unit: V}
    needs: dropout
    units:
      enough headroom:
        check: input >= limit + dropout
        means: the input is too low for the regulator

  lead loss:
    field: electronics
    presumes: [overload, constant current]
    when: {role: [output, input], unit: V, objection: too low}
    uses:
      input: {unit: V}
      supply: {control: true, unit: V}
      load: {control: true}
    units:
      supply reaches the input:
        check: supply - input <= 0.1 * supply
        means: the input is well below the supply's setting; the lead is lossy or open, or the supply is off or wrong
        assumes:
          supply is up with no load:
            given: {load: safe}
            check: supply - input <= 0.1 * supply
            means: the supply is off or wrong, or the lead is open
          # Only a drop that goes with the load, and comes back with it, is the lead's.
          lead drops little:
            after: supply is up with no load
            check: (supply - input) / supply <= 10 %
            means: resistance in the supply lead or its contacts

  over-temperature:
    field: electronics
    presumes: [overload]
    when: {role: output, objection: too low}
    uses:
      temperature: {unit: degC}
      max_temperature: {unit: degC}
    needs: max_temperature
    units:
      cool enough:
        check: temperature <= max_temperature
        means: the part is hotter than it is rated for

  # Less input can raise a linear regulator's output only by cooling it.
  thermal foldback:
    field: electronics
    when: {role: output, unit: V, objection: too low, unless: topology == "switching"}
    uses:
      supply: {control: true, unit: V}
      topology: {words: true}
    needs: topology
    units:
      no better when it dissipates less:
        given: {supply: supply - (supply - limit) / 4}
        hold: 1 s
        check: subject <= seen + (limit - seen) / 2 + 0.01 * limit
        means: the regulator is overheating; check its heat sink

  line regulation:
    field: electronics
    presumes: [dropout, lead loss]
    when: {role: output, unit: V}
    uses:
      supply: {control: true, unit: V}
    units:
      does not follow its input:
        given: {supply: 0.95 * supply}
        check: subject >= seen - 0.025 * supply
        means: it is not regulating, for lack of headroom or through a failed pass device

  reference drift:
    field: electronics
    presumes: [line regulation]
    when: {role: output, unit: V, objective: true, if: abs(seen - limit) <= 0.25 * abs(limit)}
    uses:
      supply: {control: true, unit: V}
      load: {control: true}
    units:
      right with no load and another input:
        given: {supply: 0.95 * supply, load: safe}
        check: claim(subject)
        means: its reference or feedback divider has drifted

  # Ahead of equal shares, which a healthy cable among its connectors may exceed too.
  dominant loss:
    field: electronics
    when: {unit: V, objection: too low}
    units:
      "{upstream} to {downstream} loses no more than the rest":
        each: link
        check: abs(upstream - downstream) <= abs(first - subject) / 2 or not claim(first)
        means: most of what is lost is lost between {upstream} and {downstream}

  # If the end of a chain is out of limits and its start is not, some link lost more than its share.
  series losses:
    field: electronics
    when: {unit: V, objection: [too low, unknown]}
    transfers: true
    units:
      "{first} starts within the limit":
        check: claim(first)
        means: the fault lies ahead of {first}
      "{upstream} to {downstream} is within its share":
        each: link
        after: "{first} starts within the limit"
        check: abs(upstream - downstream) <= abs(first - limit) / links
        means: too much is lost between {upstream} and {downstream}

  current through a shunt:
    field: electronics
    when: {role: shunt current, unit: A, objection: unaffordable}
    uses:
      shunt_voltage: {unit: V}
      shunt_resistance: {unit: ohm}
    entails: true
    units:
      holds by Ohm's law: claim(shunt_voltage / shunt_resistance)

  DC power:
    field: electronics
    when: {role: dc power, unit: W, objection: unaffordable}
    uses:
      dc_voltage: {unit: V}
      dc_current: {unit: A}
    entails: true
    units:
      holds for voltage times current: claim(dc_voltage * dc_current)
