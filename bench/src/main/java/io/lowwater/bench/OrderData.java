package io.lowwater.bench;

import io.lowwater.config.OrderStream;
import io.lowwater.config.Settings;
import io.lowwater.config.StreamSettings;
import io.lowwater.postgres.Sql;
import java.sql.Connection;
import java.sql.SQLException;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerRecord;

/** An order each millisecond, with three lines within two seconds. As change data, each order is updated four times. */
record OrderData(int orders, boolean changeData) implements Data {
    private static final int LINES = 3;
    private static final int UPDATES = 4;

    /** Orders between one's updates: 20 seconds of event time, so every update is late. */
    private static final int UPDATE_GAP = 20_000;

    @Override
    public long send(Producer<String, String> producer, Settings settings) {
        StreamSettings left = settings.orders().stream(OrderStream.ORDERS);
        StreamSettings right = settings.orders().stream(OrderStream.LINES);
        int updates = changeData ? UPDATES : 0;
        for (int now = 0; now < orders + updates * UPDATE_GAP; now++) {
            for (int version = 0; version <= updates; version++) {
                int order = now - version * UPDATE_GAP;
                if (order >= 0 && order < orders) {
                    String fields = "\"user_id\":\"u" + order % 9973 + "\",\"total_amount\":" + (30 + version) + ".50";
                    send(producer, left, order, START + order, version > 0, fields);
                }
            }
            for (int line = 0; now < orders && line < LINES; line++) {
                String fields = "\"line_id\":\"" + line + "\",\"sku_id\":\"s" + (now + line) % 997
                        + "\",\"quantity\":1,\"amount\":" + (line + 9) + ".99";
                send(producer, right, now, START + now + line * 900L, false, fields);
            }
        }
        for (int partition = 0; partition < PARTITIONS; partition++) {
            send(producer, left, -1 - partition, END, false, "\"user_id\":\"end\"");
            send(producer, right, -9 - partition, END, false, "\"line_id\":\"end\"");
        }
        return (long) orders * (1 + updates + LINES) + 2 * PARTITIONS;
    }

    @Override
    public long wrongRows(Connection connection, Settings settings) throws SQLException {
        return Sql.one(
                connection,
                """
                select ? - count(*) filter (where known and right_values) + count(*) filter (where not known)
                from (select n between 0 and ? - 1 and line between 0 and 2 as known,
                             (order_time, line_time, user_id, total_amount, sku_id, quantity, amount)
                             = (from_millis(? + n), from_millis(? + n + line * 900), 'u' || n % 9973, 30.5 + ?,
                                's' || (n + line) % 997, 1, line + 9.99) as right_values
                      from (select *, order_id::int as n, line_id::int as line from dwd_order_detail) d) checked""",
                row -> row.getLong(1),
                (long) orders * LINES,
                orders,
                START,
                START,
                changeData ? UPDATES : 0);
    }

    @SuppressWarnings("FutureReturnValueIgnored") // A lost message shows as a wrong row.
    private void send(
            Producer<String, String> producer,
            StreamSettings stream,
            int order,
            long time,
            boolean update,
            String fields) {
        String json = "{\"order_id\":\"" + order + "\",\"ts\":" + time + "," + fields + "}";
        if (changeData) {
            json = "{\"database\":\"shop\",\"table\":\"" + stream.table() + "\",\"type\":\""
                    + (update ? "update" : "insert") + "\",\"data\":" + json + "}";
        }
        producer.send(new ProducerRecord<>(stream.topic(), Math.floorMod(order, PARTITIONS), "" + order, json));
    }
}
