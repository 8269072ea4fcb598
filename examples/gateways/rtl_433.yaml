# rtl_433's JSON output. Ids are unique only within a model and a channel, and a transmitter sends each reading several times.
# Its times are local unless it runs with `-M time:utc`, so set the receiver's zone.
time-zone: UTC
sensors:
  duplicates: drop
  valid:
    since: 2020-01-01
  # Some models report in Fahrenheit.
  transform: '.temperature_C //= (.temperature_F | ((tonumber - 32) / 0.018 | round / 100)? // .)'
  fields:
    sensor-id: ["{model}/{id}/{channel}", "{model}/{id}"]
    ts: time
  measures:
    temperature:
      field: temperature_C
    humidity:
