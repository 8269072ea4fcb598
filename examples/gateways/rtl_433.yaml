# rtl_433's JSON output. Ids are unique only within a model, and a transmitter sends each reading several times.
# Its times are local unless it runs with `-M time:utc`, so set the receiver's zone.
time-zone: UTC
sensors:
  duplicates: drop
  valid:
    since: 2020-01-01
  fields:
    sensor-id: "{model}/{id}"
    ts: time
  measures:
    temperature:
      field: temperature_C
    humidity:
