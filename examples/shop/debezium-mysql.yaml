# The shop as Debezium on MySQL delivers it.
# Columns without a zone are read as UTC. If yours hold local times, set time-zone to the shop's zone.
sensors:
  enabled: false
kafka:
  partitions: 3
orders:
  format: debezium
  topic: mysql.shop.orders
  lines:
    topic: mysql.shop.order_lines
  payments:
    topic: mysql.shop.payments
