# The gmall shop schema as Maxwell delivers it. Try it:
#   bin/lowwater run --config examples/gmall.yaml --orders examples/gmall.jsonl --export dwd_payment_outer
time-zone: Asia/Shanghai
orders:
  format: maxwell
  cdc:
    topic: topic_db
  table: order_info
  fields:
    order-id: id
    ts: create_time
  lines:
    table: order_detail
    fields:
      line-id: id
      ts: create_time
      quantity: sku_num
      amount: split_total_amount
  payments:
    table: payment_info
    # A payment counts once an update has marked it as paid.
    filter: payment_status=1602
    fields:
      payment-id: id
      ts: callback_time
      amount: total_amount
      method: payment_type
