# Telegraf's default output, Influx line protocol. Tags and fields are fields, and the timestamp is `ts`.
sensors:
  format: influx
  filter: measurement=freezer
  fields:
    sensor-id: device
  measures:
    temperature:
    humidity:
