# The shop as Debezium on PostgreSQL delivers it.
# Columns without a zone are read as UTC. If yours hold local times, set time-zone to the shop's zone.
sensors:
  enabled: false
kafka:
  partitions: 3
orders:
  format: debezium
  topic: shop.public.orders
  lines:
    topic: shop.public.order_lines
  payments:
    topic: shop.public.payments
