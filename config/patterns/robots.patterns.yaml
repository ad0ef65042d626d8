# Tried in this order, so each may take it that those above found nothing, unless it `presumes` less.
patterns:
  sensor pipeline:
    field: robots
    presumes: []
    when: {role: rate, unit: Hz, objection: too low}
    uses:
      publishers: {}
      lifecycle: {words: true}
      diagnostic: {words: true}
    units:
      something publishes it:
        check: publishers >= 1
        means: its driver is not running, or uses another topic
      its driver is active:
        check: lifecycle == "active"
        means: its driver has not been activated
      its driver reports no fault:
        check: diagnostic == "ok"
        means: its driver reports a fault

  silent source:
    field: robots
    when: {role: rate, unit: Hz, objection: too low}
    uses:
      publishers: {}
    units:
      its publisher sends something:
        check: subject > 0 Hz or publishers == 0
        means: its driver is running and sends nothing; check the sensor's power and cable

  backlog:
    field: robots
    presumes: []
    when: {role: age, unit: s, objection: too high}
    uses:
      rate: {unit: Hz}
      cpu_load: {unit: "%"}
    units:
      messages come often enough:
        check: rate * limit >= 1
        means: a stage takes longer for one message than the age allowed
      the computer keeps up:
        check: cpu_load <= 90 %
        means: the computer is overloaded

  obstruction:
    field: robots
    presumes: []
    when: {shape: action, role: drive}
    uses:
      clearance: {unit: m}
      stopping_distance: {unit: m}
      contact_force: {unit: N}
    needs: stopping_distance
    units:
      touches nothing:
        check: abs(contact_force) <= 5 N
        means: it is pushing against something
      has room ahead:
        check: clearance > stopping_distance
        means: something is in the way

  cut short:
    field: robots
    when: {shape: action, role: drive, objection: stopped}
    uses:
      clearance: {unit: m}
    units:
      nothing close ahead:
        check: clearance > 0.5 m
        means: its `until` ended the motion, and something is close ahead

  weak battery:
    field: robots
    presumes: []
    when: {shape: action, role: drive}
    uses:
      battery: {unit: V}
      cutoff_voltage: {unit: V}
    needs: cutoff_voltage
    units:
      battery above cut-off:
        check: battery > cutoff_voltage
        means: the battery is too low for the drive

  command to motion:
    field: robots
    presumes: []
    when: {shape: action, role: drive}
    uses:
      subscribers: {}
      emergency_stop: {words: true}
    units:
      a drive takes the commands:
        check: subscribers >= 1
        means: no controller listens on the command topic
      emergency stop is released:
        check: emergency_stop == "released"
        means: the emergency stop is pressed

  # These three share one repeat of the motion. One that its `until` had to end is not made again.
  stalled drive:
    field: robots
    when: {shape: action, role: drive, objection: completed}
    uses:
      odometry: {unit: m}
    units:
      wheels turn when told to:
        do: again
        check: abs(odometry - before(odometry)) >= 1 cm
        means: the motors do not turn; check their power and brakes

  slip:
    field: robots
    presumes: [obstruction]
    when: {shape: action, role: drive, objection: completed}
    uses:
      odometry: {unit: m}
      position: {unit: m}
    units:
      body follows the wheels:
        do: again
        check: abs(position - before(position)) >= 0.7 * abs(odometry - before(odometry))
        means: the wheels slip

  slow drive:
    field: robots
    presumes: [stalled drive]
    when: {shape: action, role: drive, objection: completed}
    uses:
      odometry: {unit: m}
    units:
      wheels keep up with the command:
        do: again
        check: abs(odometry - before(odometry)) >= 0.8 * commanded_travel
        means: the wheels turn less than they are told to; check the drive's limits and scale
