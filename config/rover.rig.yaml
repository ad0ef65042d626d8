# Standard ROS 2 topics, relative to the namespace: one file serves each robot and its simulation.
name: rover
devices:
  base:
    driver: ros
    timeout: 2 s
    observe:
      battery_voltage: {topic: battery_state, field: voltage, unit: V}
      scan_rate: {topic: scan, read: rate, unit: Hz}
      scanners: {topic: scan, read: publishers}
      clearance: {topic: scan, read: nearest, sector: [-20 deg, 20 deg], unit: m, accuracy: 2 cm}
      behind: {topic: scan, read: nearest, sector: [160 deg, -160 deg], unit: m, accuracy: 2 cm,
               role: position}
      brightness: {topic: camera/image_raw, read: mean}
      red_ahead: {topic: camera/image_raw, read: colour, colour: red, region: [25 %, 25 %, 75 %, 75 %]}
      # It ends each motion, and may be silent for three such periods: Fast DDS can pause for 0.33 s.
      push_force: {topic: bumper/wrench, field: wrench.force.x, unit: N, role: contact force,
                   period: 120 ms}
      # Wheels that stand still repeat their count exactly, and that is no frozen sensor.
      travel: {topic: odom, field: pose.pose.position.x, unit: m, steady: true, role: odometry}
      tilt: {topic: imu, field: orientation.pitch, unit: deg}
      drives: {topic: cmd_vel, read: subscribers}
    act:
      speed: {topic: cmd_vel, field: linear.x, unit: m/s, range: [-0.2 m/s, 0.2 m/s], safe: 0 m/s,
              rate: 20 Hz, max_time: 3 s, role: drive}
