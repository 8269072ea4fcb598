# The shop as Debezium on PostgreSQL delivers it. docs/change-data.md goes through it.
time-zone: Asia/Shanghai
kafka:
  partitions: 3
orders:
  format: debezium
  topic: shop.public.orders
  lines:
    topic: shop.public.order_lines
  payments:
    topic: shop.public.payments
