# The shop as Maxwell delivers it. docs/change-data.md goes through it.
time-zone: Asia/Shanghai
kafka:
  partitions: 3
orders:
  format: maxwell
  cdc:
    topic: maxwell
