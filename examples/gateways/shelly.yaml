# The notifications of Shelly's second and later generations, DEVICE/events/rpc. Until its clock is set, a device sends its uptime, which is the dead letter bad_time.
sensors:
  fields:
    sensor-id: src
    ts: params.ts
  measures:
    temperature:
      field: params.temperature:0.tC
    humidity:
      field: params.humidity:0.rh
