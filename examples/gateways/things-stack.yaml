# The Things Stack's uplinks. Each model of device names its values differently. Join events have none, and are skipped.
sensors:
  # A decoder makes up values, such as -32, for an uplink without a payload.
  filter: uplink_message.frm_payload=*
  fields:
    sensor-id: end_device_ids.device_id
    ts: received_at
  measures:
    temperature:
      field: [uplink_message.decoded_payload.TempC, uplink_message.decoded_payload.temperature]
    humidity:
      field: [uplink_message.decoded_payload.Hum, uplink_message.decoded_payload.humidity]
    co2:
      field: uplink_message.decoded_payload.co2
