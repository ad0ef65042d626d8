instrument: >
  An Arduino that prints a number on each line. In the rig, give it a 'unit', a 'reply' such as
  "T={value} H={skip}" if there is more on the line, and any 'banner' that it prints as it starts
sources:
  - https://www.arduino.cc/en/Serial/Println
tried: It has not been run on the real instrument.
driver: serial
prints: true
boot: 2 s  # opening the port resets it
timeout: 3 s
observe:
  value: {}
