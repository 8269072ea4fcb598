# A mixed fleet in one pipeline. Each source has a topic of its own, and all feed the same windows. Try it with the samples:
#   lowwater run --config fleet.yaml --stream lorawan=milesight.jsonl --stream chests=thingsboard.jsonl --stream offices=shelly.jsonl
sensors:
  duplicates: drop
  measures:
    temperature:
      valid: {min: -60, max: 150}
    humidity:
  sources:
    lorawan:
      topic: chirpstack-uplinks
      records: object.history
      fields: {sensor-id: deviceInfo.devEui, ts: [timestamp, time]}
      measures:
        temperature: {field: [object.temperature, temperature]}
        humidity: {field: [object.humidity, humidity]}
    chests:
      topic: thingsboard-telemetry
      transform: 'to_entries[] | .key as $device | .value[] | .values + {sensor_id: $device, ts}'
    offices:
      topic: shelly-events
      fields: {sensor-id: src, ts: params.ts}
      measures:
        temperature: {field: "params.temperature:0.tC"}
        humidity: {field: "params.humidity:0.rh"}
