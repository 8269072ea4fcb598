# Milesight's sensors through ChirpStack. After an outage they send what they have stored as object.history, each entry with its own timestamp.
sensors:
  records: object.history
  fields:
    sensor-id: deviceInfo.devEui
    ts: [timestamp, time]
  measures:
    temperature:
      field: [object.temperature, temperature]
    humidity:
      field: [object.humidity, humidity]
