# The telemetry of ThingsBoard's gateway, v1/gateway/telemetry. Each key is a device's name.
sensors:
  transform: 'to_entries[] | .key as $device | .value[] | (.values // .) + {sensor_id: $device, ts}'
  measures:
    temperature:
    humidity:
