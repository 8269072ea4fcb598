# ChirpStack's uplink events. The device's codec puts its values under `object`.
sensors:
  fields:
    sensor-id: deviceInfo.devEui
    ts: time
  measures:
    temperature:
      field: object.temperature
      valid: {min: -60, max: 150}
    humidity:
      field: object.humidity
      valid: {min: 0, max: 100}
    battery:
      field: object.battery
    rssi:
      field: rxInfo[0].rssi
