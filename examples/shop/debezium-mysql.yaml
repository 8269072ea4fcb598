# The shop as Debezium on MySQL delivers it. docs/change-data.md goes through it.
time-zone: Asia/Shanghai
kafka:
  partitions: 3
orders:
  format: debezium
  topic: mysql.shop.orders
  lines:
    topic: mysql.shop.order_lines
  payments:
    topic: mysql.shop.payments
