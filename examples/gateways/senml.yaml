# SenML (RFC 8428) in JSON. A base field holds for all later records of its pack, and the unit tells the measure.
# A record without a unit has the last one of its name, and values in other units are skipped.
# A time that is relative to the sending becomes the dead letter bad_time.
sensors:
  transform: |
    foreach .[] as $record ({};
      . + ($record | with_entries(select(.key | startswith("b"))))
      | .name = (.bn // "") + ($record.n // "")
      | .units[.name] = ($record.u // .bu // .units[.name]);
      . + $record)
    | select(.v)
    | {"Cel": "temperature", "%RH": "humidity"}[.units[.name] // error("a value has no unit")] as $measure
    | select($measure)
    | {sensor_id: .name, ts: ((.bt // 0) + (.t // 0)), ($measure): ((.bv // 0) + .v)}
  measures:
    temperature:
    humidity:
