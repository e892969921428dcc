# Three cold stores whose sensors and gateway keep their topics and passwords: tidegate apply examples/cold-stores.yaml
policies:
  # All sensors share this account, and publish bare numbers such as -18.4.
  - name: sensors
    password: { env: SENSOR_PASSWORD }
    topics: { publish: [plant/#] }
  - name: node-red
    password: { env: NODE_RED_PASSWORD }
    topics: { subscribe: [plant/#, logger/#] }

devices:
  # This gateway sends a line for each of its probes, such as p7;-21,5
  - id: logger
    password: { env: LOGGER_PASSWORD }
    profile: { publish: [logger/#] }

decoders:
  - name: sensors
    topic: plant/{site}/{device}/{measure}
    field: '{measure}'
    register: { policy/sensors: 100 }
  - name: logger
    topic: logger/{site}
    columns: [device, temperature]
    register: { logger: 20 }

definitions:
  - name: Temperatures
    dataSet: {}
    timeProperty: time
    feeds: [{ stream: telemetry }]
    properties:
      - { name: device, dataType: String, indexed: true }
      - { name: time, dataType: DateTime, indexed: true }
      - { name: site, dataType: String }
      - { name: temperature, dataType: Decimal }
