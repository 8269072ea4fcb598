# The shop as Maxwell delivers it.
# Columns without a zone are read as UTC. If yours hold local times, set time-zone to the shop's zone.
sensors:
  enabled: false
kafka:
  partitions: 3
orders:
  format: maxwell
  cdc:
    topic: maxwell
