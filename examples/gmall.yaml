# The DWD layer of the gmall shop schema, as Maxwell delivers it. docs/dwd.md explains the settings. Try it:
#   bin/lowwater run --config examples/gmall.yaml --orders examples/gmall.jsonl --export dwd_order_detail_wide
time-zone: Asia/Shanghai
sensors:
  enabled: false
orders:
  format: maxwell
  cdc:
    topic: topic_db
  table: order_info
  fields:
    order-id: id
    ts: create_time
  columns: {order_status: text, province_id: bigint}
  drop: [consignee, consignee_tel, delivery_address, order_comment]
  lookups: {user: user_id, province: province_id}
  lines:
    table: order_detail
    fields:
      line-id: id
      ts: create_time
      quantity: sku_num
      amount: split_total_amount
    lookups: {sku: sku_id}
  payments:
    table: payment_info
    # A payment counts once an update has marked it as paid.
    filter: payment_status=1602
    fields:
      payment-id: id
      ts: callback_time
      amount: total_amount
      method: payment_type
    # The payment provider's answer names the payer.
    drop: [callback_content]
streams:
  refunds:
    table: order_refund_info
    ts: create_time
    columns: {sku_id: bigint, refund_num: bigint, refund_amount: numeric, refund_status: text}
    drop: [refund_reason_txt]
    lookups: {sku: sku_id}
  activities:
    table: order_detail_activity
    ts: create_time
    columns: {activity_id: bigint, activity_rule_id: bigint}
  coupons:
    table: order_detail_coupon
    ts: create_time
    columns: {coupon_id: bigint}
joins:
  order_refund: {left: orders, right: refunds, left-key: order_id, lower: 0s, upper: unbounded}
  order_activity: {left: lines, left-key: line_id, right: activities, right-key: order_detail_id, lower: -5s, upper: 5s}
  order_coupon: {left: lines, left-key: line_id, right: coupons, right-key: order_detail_id, lower: -5s, upper: 5s}
# A dimension stores only its id and these columns, so a user's name and phone number stay out.
dimensions:
  sku: {table: sku_info, columns: {sku_name: text, category3_id: bigint, price: numeric}}
  user: {table: user_info, columns: {user_level: text}}
  province: {table: base_province, columns: {name: text, region_id: text}}
