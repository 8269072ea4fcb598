# Tasmota's tele/DEVICE/SENSOR, with the MQTT topic as the Kafka key. A probe's name changes as others come and go, so its Id is the sensor where it has one.
# Time is the device's local time, so set its zone.
time-zone: UTC
sensors:
  transform: |
    .Time as $time | (.TempUnit == "F") as $inFahrenheit
    | to_entries[] | .key as $name | .value | objects | select(has("Temperature"))
    | {sensor_id: (.Id // (($key // error("the message has no Kafka key")) + "/" + $name)), ts: $time, humidity: .Humidity,
       temperature: (.Temperature | if $inFahrenheit then ((tonumber - 32) / 0.018 | round / 100)? // . else . end)}
  measures:
    temperature:
    humidity:
