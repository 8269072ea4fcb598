# SenseCAP's sensors through The Things Stack. Each value has the number of its measure, and some decoders put the values in an array of arrays.
sensors:
  transform: |
    [.uplink_message.decoded_payload.messages // [] | flatten[]] as $values
    | def measure($id): [$values[] | select((.measurementId | tostring) == $id) | .measurementValue][0];
    {sensor_id: .end_device_ids.device_id, ts: .received_at, temperature: measure("4097"), humidity: measure("4098")}
  measures:
    temperature:
    humidity:
