# Zigbee2MQTT through a bridge that makes the MQTT topic the Kafka key. A message has neither an id nor a time.
sensors:
  time: ingestion
  fields:
    sensor-id: "{kafka.key}"
  measures:
    temperature:
    humidity:
    battery:
