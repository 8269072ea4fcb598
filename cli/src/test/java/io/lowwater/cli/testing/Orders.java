package io.lowwater.cli.testing;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.lowwater.config.DwdSettings;
import io.lowwater.config.JoinSettings;
import io.lowwater.config.OrderSettings;
import io.lowwater.config.StreamDeclaration;
import java.io.IOException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;

/** Seeded order-side records with disorder, repeats, updates and deletes, and the rows that they must give. */
public final class Orders {
    private static final ObjectMapper JSON = new ObjectMapper();
    private static final long TICK = 500;

    private record Record(StreamDeclaration stream, String orderId, String id, long ts, int amount) {}

    private final Pipeline pipeline;
    private final DwdSettings settings;
    private final Random random;
    private final boolean changeData;
    private final ChangeMessages changes;
    private final Map<String, Record> live = new HashMap<>();
    private long clock = 1_714_521_600_000L;
    private int amounts;

    /** Takes plain JSON, Maxwell or Debezium. */
    public Orders(Pipeline pipeline, long seed) {
        this.pipeline = pipeline;
        settings = pipeline.settings().dwd();
        random = new Random(seed);
        changeData = pipeline.settings().orders().format() != OrderSettings.Format.JSON;
        changes = new ChangeMessages(pipeline);
    }

    /** Ids and times come from small ranges, so that identities repeat and partners fall exactly on a bound. */
    public void send(int count) {
        for (int i = 0; i < count; i++) {
            clock += random.nextInt(4) == 0 ? TICK : 0;
            long born = clock - (random.nextInt(10) == 0 ? random.nextInt(400) * TICK : 0);
            StreamDeclaration stream = StreamDeclaration.BUILT_IN.get(random.nextInt(3));
            String orderId = "o" + (born / (8 * TICK) - random.nextInt(2)) + "-" + random.nextInt(3);
            String id = stream == StreamDeclaration.ORDERS ? "" : "i" + random.nextInt(4);
            send(
                    new Record(stream, orderId, id, born - random.nextInt(6) * TICK, ++amounts),
                    changeData && random.nextInt(8) == 0);
        }
    }

    /** Moves every input's time far ahead, so that all intervals pass. */
    public void passIntervals() {
        clock += 86_400_000;
        for (StreamDeclaration stream : StreamDeclaration.BUILT_IN) {
            for (int i = 0; i < 20; i++) {
                send(new Record(stream, "last" + i, stream == StreamDeclaration.ORDERS ? "" : "i", clock, 0), false);
            }
        }
    }

    /** Compares the pairs and the outer rows with a SQL join of the live records. */
    public void assertStored() {
        List<Record> all = List.copyOf(live.values());
        for (JoinSettings join : pipeline.settings().dwd().joins().stream()
                .filter(JoinSettings::isBuiltIn)
                .toList()) {
            List<String> expected = pipeline.rows(
                    """
                    with r (stream, order_id, id, ts, amount) as (
                        select * from unnest(?::text[], ?::text[], ?::text[], ?::bigint[], ?::bigint[])),
                    o as (select * from r where stream = 'orders'), p as (select * from r where stream = ?)
                    select order_id, ts, total, id, partner_ts, amount,
                           case when ts is not null and id is not null then 'matched'
                                when count(ts) over w > 0 and count(id) over w > 0 then 'out_of_bounds'
                                else 'no_partner' end
                    from (select coalesce(o.order_id, p.order_id) as order_id, o.ts, o.amount as total, p.id,
                                 p.ts as partner_ts, p.amount
                          from o full join p on o.order_id = p.order_id and p.ts - o.ts between ? and ?) joined
                    window w as (partition by order_id)""",
                    all.stream().map(record -> record.stream().name()).toArray(String[]::new),
                    all.stream().map(Record::orderId).toArray(String[]::new),
                    all.stream().map(Record::id).toArray(String[]::new),
                    all.stream().mapToLong(Record::ts).toArray(),
                    all.stream().mapToLong(Record::amount).toArray(),
                    join.right().stream(),
                    join.lower(),
                    join.upper());
            String relation = join.relation();
            String select = "select " + columns(join);
            Rows.assertSame(
                    pipeline.rows(
                            select + ", replace(match_status, 'waiting', 'no_partner') from " + relation + "_outer"),
                    expected);
            Rows.assertSame(
                    pipeline.rows(select + ", 'matched' from " + relation),
                    expected.stream().filter(row -> row.endsWith("matched")).toList());
        }
    }

    /** Waits until the last value for each key of the DWD topic is the relation for the join's type. */
    public static void assertPublished(Pipeline pipeline, JoinSettings join) {
        String kept = "(order_time is not null or " + join.type().padsSide(false) + ") and ("
                + partners(join).idField() + " is not null or " + join.type().padsSide(true) + ")";
        String query = "select " + columns(join) + " from " + join.relation() + "_outer"
                + " where order_id not like 'last%' and " + kept;
        Pipeline.eventually().untilAsserted(() -> Rows.assertSame(published(pipeline, join), pipeline.rows(query)));
    }

    private static List<String> published(Pipeline pipeline, JoinSettings join) throws IOException {
        Map<String, String> last = new HashMap<>();
        pipeline.messages(join.topic()).forEach(message -> last.put(message[0], message[1]));
        List<String> rows = new ArrayList<>();
        for (String value : last.values()) {
            if (value != null && !value.contains("\"last")) {
                JsonNode row = JSON.readTree(value);
                rows.add(String.join(
                        " ",
                        row.get("order_id").asText(),
                        millis(row.get("order_time")),
                        row.get("total_amount").asText(),
                        row.get(partners(join).idField()).asText(),
                        millis(row.get(partners(join).noun() + "_time")),
                        row.get("amount").asText()));
            }
        }
        return rows;
    }

    private static String millis(JsonNode time) {
        return time.isNull() ? "null" : "" + Instant.parse(time.asText()).toEpochMilli();
    }

    private static String columns(JoinSettings join) {
        return "order_id, to_millis(order_time), total_amount, %1$s_id, to_millis(%1$s_time), amount"
                .formatted(partners(join).noun());
    }

    private void send(Record record, boolean delete) {
        StreamDeclaration stream = record.stream();
        String identity = stream.name() + record.orderId() + record.id() + (changeData ? "" : " " + record.ts());
        ObjectNode row = JSON.createObjectNode()
                .put("order_id", record.orderId())
                .put("ts", record.ts())
                .put(stream.amountField(), record.amount());
        if (!record.id().isEmpty()) {
            row.put(stream.idField(), record.id());
        }
        String topic = settings.stream(stream).topic();
        if (changeData) {
            List<String> primaryKey =
                    record.id().isEmpty() ? List.of("order_id") : List.of("order_id", stream.idField());
            changes.send(
                    new ChangeMessages.Table(settings.stream(stream).table(), topic, primaryKey),
                    record.orderId(),
                    delete ? "delete" : live.containsKey(identity) ? "update" : "insert",
                    row);
        } else {
            pipeline.send(topic, null, record.orderId(), row.toString().getBytes(UTF_8));
        }
        live.compute(identity, (key, old) -> delete ? null : record);
    }

    private static StreamDeclaration partners(JoinSettings join) {
        return join.name().equals("lines") ? StreamDeclaration.LINES : StreamDeclaration.PAYMENTS;
    }
}
