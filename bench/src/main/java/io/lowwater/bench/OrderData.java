package io.lowwater.bench;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import io.lowwater.config.OrderSettings;
import io.lowwater.config.Settings;
import io.lowwater.config.StreamDeclaration;
import io.lowwater.config.StreamSettings;
import io.lowwater.core.Times;
import io.lowwater.kafka.TopicReader;
import io.lowwater.kafka.Topics;
import io.lowwater.kafka.Topics.Topic;
import io.lowwater.postgres.Sql;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.BitSet;
import java.util.HashMap;
import java.util.Map;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/**
 * An order each millisecond, with three lines within two seconds. As change data, each order is updated four times.
 *
 * @param paired how many of the orders meet their lines. After them, the orders' times jump a day ahead.
 */
record OrderData(int orders, int paired, OrderSettings.Format format) implements PacedData {
    private static final long DAY = 86_400_000;
    private static final int LINES = 3;
    private static final int UPDATES = 4;

    /** Orders between one's updates: 20 seconds of event time, so every update is late. */
    private static final int UPDATE_GAP = 20_000;

    private static final DebeziumJson ORDER_CHANGES =
            new DebeziumJson("orders", 1, "string order_id", "int64 ts", "string user_id", "string total_amount");
    private static final DebeziumJson LINE_CHANGES = new DebeziumJson(
            "order_lines",
            2,
            "string order_id",
            "string line_id",
            "int64 ts",
            "string sku_id",
            "int32 quantity",
            "string amount");

    /** One version of an order, or of a line if it has a line id. Its members are those beside its ids and its time. */
    private record Row(
            int order,
            @Nullable String line,
            long time,
            String members,
            @Nullable String earlierMembers) {
        String key() {
            return "\"order_id\":\"" + order + "\"" + (line == null ? "" : ",\"line_id\":\"" + line + "\"");
        }

        String json(String others) {
            return "{" + key() + ",\"ts\":" + time + "," + others + "}";
        }
    }

    /** A message of the DWD topic: the number of its pair, or -1 if there should be none such, and whether its values are right. */
    private record Published(int pair, boolean isRight) {}

    OrderData(int orders, OrderSettings.Format format) {
        this(orders, orders, format);
    }

    @Override
    public long send(Producer<String, String> producer, Settings settings, Pace pace) {
        StreamSettings left = settings.dwd().stream(StreamDeclaration.ORDERS);
        StreamSettings right = settings.dwd().stream(StreamDeclaration.LINES);
        int steps = orders + updates() * UPDATE_GAP;
        long messages = 0;
        for (int now = 0; now < steps; now++) {
            if (!pace.await(START + now)) {
                return messages;
            }
            for (int version = 0; version <= updates(); version++) {
                int order = now - version * UPDATE_GAP;
                if (order >= 0 && order < orders) {
                    messages++;
                    send(
                            producer,
                            left,
                            now,
                            new Row(
                                    order,
                                    null,
                                    pace.at(START + order + (order < paired ? 0 : DAY)),
                                    members(order, version),
                                    version == 0 ? null : members(order, version - 1)));
                }
            }
            for (int line = 0; now < orders && line < LINES; line++) {
                String members = "\"sku_id\":\"s" + (now + line) % 997 + "\",\"quantity\":1,\"amount\":"
                        + decimal((line + 9) + ".99");
                messages++;
                send(producer, right, now, new Row(now, "" + line, pace.at(START + now + line * 900L), members, null));
            }
        }
        for (int partition = 0; partition < PARTITIONS; partition++) {
            send(producer, left, steps, new Row(-1 - partition, null, END, "\"user_id\":\"end\"", null));
            send(producer, right, steps, new Row(-9 - partition, "end", END, "\"sku_id\":\"end\"", null));
        }
        return messages + 2 * PARTITIONS;
    }

    @Override
    public long wrongRows(Connection connection, Settings settings) throws SQLException {
        return Sql.one(connection, """
                select ? - count(distinct pair) filter (where known and right_values) + count(*) - count(distinct pair) filter (where known)
                from (select n * 3 + line as pair, n between 0 and ? - 1 and line between 0 and 2 as known,
                             (order_time, line_time, user_id, total_amount, sku_id, quantity, amount)
                             = (from_millis(? + n), from_millis(? + n + line * 900), 'u' || n % 9973, 30.5 + ?,
                                's' || (n + line) % 997, 1, line + 9.99) as right_values
                      from (select *, order_id::int as n, line_id::int as line from dwd_order_detail) d) checked""", row -> row.getLong(1), (long) paired * LINES, paired, START, START, updates());
    }

    /** The view joins the stored rows by itself, so only the topic shows that the job's join has done its work. Each key's last message counts. */
    @Override
    public long wrongMessages(Settings settings) {
        BitSet known = new BitSet();
        BitSet right = new BitSet();
        long messages = 0;
        try (Topics topics = new Topics(settings.kafka());
                TopicReader reader = new TopicReader(settings.kafka())) {
            Topic topic = topics.require(
                    settings.dwd().join(StreamDeclaration.LINES.name()).topic());
            for (Map.Entry<TopicPartition, Long> end :
                    reader.ends(topic.partitions()).entrySet()) {
                Map<String, Published> newest = new HashMap<>();
                reader.read(end.getKey(), 0, end.getValue(), message -> {
                    String key = new String(message.key(), UTF_8);
                    if (message.value() == null) {
                        newest.remove(key);
                    } else {
                        newest.put(key, published(Rivals.read(message.value(), JsonNode.class)));
                    }
                });
                messages += newest.size();
                for (Published one : newest.values()) {
                    if (one.pair >= 0) {
                        known.set(one.pair);
                        right.set(one.pair, one.isRight || right.get(one.pair));
                    }
                }
            }
        }
        return (long) paired * LINES - right.cardinality() + messages - known.cardinality();
    }

    private Published published(JsonNode message) {
        int order = message.path("order_id").asInt(-1);
        int line = message.path("line_id").asInt(-1);
        if (order < 0 || order >= paired || line < 0 || line >= LINES) {
            return new Published(-1, false);
        }
        return new Published(
                order * LINES + line,
                message.path("order_time").asText().equals(Times.iso(START + order))
                        && message.path("line_time").asText().equals(Times.iso(START + order + line * 900L))
                        && message.path("user_id").asText().equals("u" + order % 9973)
                        && message.path("sku_id").asText().equals("s" + (order + line) % 997)
                        && hundredths(message, "total_amount") == 3050 + 100L * updates()
                        && hundredths(message, "quantity") == 100
                        && hundredths(message, "amount") == 999 + 100L * line);
    }

    private static long hundredths(JsonNode message, String field) {
        return Math.round(100 * message.path(field).asDouble());
    }

    private int updates() {
        return format == OrderSettings.Format.JSON ? 0 : UPDATES;
    }

    private String members(int order, int version) {
        return "\"user_id\":\"u" + order % 9973 + "\",\"total_amount\":" + decimal((30 + version) + ".50");
    }

    private String decimal(String number) {
        return format == OrderSettings.Format.DEBEZIUM ? '"' + number + '"' : number;
    }

    @SuppressWarnings("FutureReturnValueIgnored") // A lost message shows as a wrong row.
    private void send(Producer<String, String> producer, StreamSettings stream, int now, Row row) {
        String key = "" + row.order;
        String value = row.json(row.members);
        if (format == OrderSettings.Format.MAXWELL) {
            value = "{\"database\":\"shop\",\"table\":\"" + stream.table() + "\",\"type\":\""
                    + (row.earlierMembers == null ? "insert" : "update") + "\",\"data\":" + value + "}";
        } else if (format == OrderSettings.Format.DEBEZIUM) {
            DebeziumJson changes = row.line == null ? ORDER_CHANGES : LINE_CHANGES;
            key = changes.key(row.key());
            value = changes.value(
                    row.earlierMembers == null ? null : row.json(row.earlierMembers),
                    value,
                    START + now,
                    40_000_000 + 100L * now);
        }
        producer.send(new ProducerRecord<>(stream.topic(), Math.floorMod(row.order, PARTITIONS), key, value));
    }
}
