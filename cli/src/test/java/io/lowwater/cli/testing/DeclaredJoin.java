package io.lowwater.cli.testing;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.lowwater.config.DwdSettings;
import io.lowwater.config.JoinSettings;
import io.lowwater.config.StreamSettings;
import java.io.IOException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.StringJoiner;
import java.util.stream.Stream;

/**
 * Seeded traffic for the join {@code settled} and the dimension {@code bank}, and the rows that it must give. Keys differ from
 * ids and are sometimes null, and change data moves and deletes rows. The left side is lines or the declared stream {@code claims}.
 */
public final class DeclaredJoin {
    private static final ObjectMapper JSON = new ObjectMapper();
    private static final long TICK = 500;
    private static final Map<String, List<String>> PRIMARY_KEYS =
            Map.of("lines", List.of("order_id", "line_id"), "receipts", List.of("receipt_id"));

    private record Row(String stream, String orderId, String id, String txn, long ts, int fee, int bank) {}

    private final Pipeline pipeline;
    private final DwdSettings dwd;
    private final String left;
    private final Random random;
    private final ChangeMessages changes;
    private final Map<String, Row> live = new HashMap<>();
    private final Map<Integer, String> banks = new HashMap<>();
    private long clock = 1_714_521_600_000L;
    private int serial;

    public DeclaredJoin(Pipeline pipeline, long seed) {
        this.pipeline = pipeline;
        dwd = pipeline.settings().dwd();
        left = join().left().stream();
        random = new Random(seed);
        changes = new ChangeMessages(pipeline);
    }

    /** The settings that declare the join and the dimension, and then the given ones. */
    public static String[] settings(String left, String... more) {
        String prefix = left.equals("lines") ? "orders.lines" : "streams." + left;
        return Stream.concat(
                        Stream.of(
                                prefix + ".columns.fee=bigint",
                                "streams.receipts.id=receipt_id",
                                "streams.receipts.columns.fee=numeric",
                                "streams.receipts.lookups.bank=bank_id",
                                "dimensions.bank.columns.name=text",
                                "joins.settled.left=" + left,
                                "joins.settled.left-key=txn",
                                "joins.settled.right=receipts",
                                "joins.settled.right-key=ref.txn"),
                        Stream.of(more))
                .toArray(String[]::new);
    }

    public void send(int count) {
        for (int i = 0; i < count; i++) {
            clock += random.nextInt(4) == 0 ? TICK : 0;
            long born = clock - (random.nextInt(10) == 0 ? random.nextInt(200) * TICK : 0);
            long era = born / (8 * TICK);
            String stream = random.nextBoolean() ? left : "receipts";
            String txn = random.nextInt(12) == 0 ? null : "t" + (era - random.nextInt(2)) + "-" + random.nextInt(3);
            // Lines of different orders share their ids.
            String orderId = stream.equals("lines") ? "o" + era + "-" + random.nextInt(3) : "";
            String id = stream.equals("lines") ? "i" + random.nextInt(2) : "r" + era + "-" + random.nextInt(6);
            send(
                    new Row(stream, orderId, id, txn, born - random.nextInt(6) * TICK, ++serial, random.nextInt(6)),
                    isChangeData(stream) && random.nextInt(8) == 0);
            if (random.nextInt(10) == 0) {
                sendBank(random.nextInt(5), random.nextInt(4) == 0 ? null : "bank " + ++serial);
            }
        }
    }

    /** Moves both sides' time far ahead, so that all intervals pass. */
    public void passIntervals() {
        clock += 86_400_000;
        for (int i = 0; i < 20; i++) {
            send(new Row(left, left.equals("lines") ? "last" + i : "", "last" + i, "last" + i, clock, 0, 0), false);
            send(new Row("receipts", "", "last" + i, "last" + i, clock, 0, 0), false);
        }
    }

    /** Compares the outer rows, the pairs, the wide view and the dimension with a SQL join of the live records. */
    public void assertStored() {
        List<String> expected = expected();
        Rows.assertSame(
                pipeline.rows("select " + columns()
                        + ", replace(match_status, 'waiting', 'no_partner') from dwd_settled_outer"),
                expected);
        List<String> pairs =
                expected.stream().filter(row -> row.endsWith("matched")).toList();
        assertThat(pairs).isNotEmpty();
        Rows.assertSame(pipeline.rows("select " + columns() + ", 'matched' from dwd_settled"), pairs);
        Rows.assertSame(
                pipeline.rows("select id, name from dim_bank"),
                banks.entrySet().stream()
                        .map(bank -> bank.getKey() + " " + bank.getValue())
                        .toList());
        Map<String, String> bankByFee = new HashMap<>();
        live.values().forEach(row -> bankByFee.put("" + row.fee(), banks.get(row.bank())));
        Rows.assertSame(
                pipeline.rows("select " + columns() + ", 'matched', bank_name from dwd_settled_wide"),
                pairs.stream()
                        .map(row -> row + " " + bankByFee.get(row.split(" ")[6]))
                        .toList());
    }

    /** Waits until the last value for each key of the topic is the SQL join of the join's type. */
    public void assertPublished() {
        JoinSettings.Type type = join().type();
        List<String> expected = expected().stream()
                .map(row -> row.replaceFirst(" \\w+$", ""))
                .filter(row -> (!row.split(" ")[1].equals("null") || type.padsSide(false))
                        && (!row.split(" ")[4].equals("null") || type.padsSide(true)))
                .toList();
        Pipeline.eventually().untilAsserted(() -> Rows.assertSame(published(), expected));
    }

    private JoinSettings join() {
        return pipeline.settings().dwd().joins().stream()
                .filter(join -> !join.isBuiltIn())
                .findAny()
                .orElseThrow();
    }

    private String columns() {
        return "join_key, %1$s_id, to_millis(%1$s_time), %1$s_fee, receipts_id, to_millis(receipts_time), receipts_fee"
                .formatted(left);
    }

    private List<String> expected() {
        List<Row> all = List.copyOf(live.values());
        return pipeline.rows(
                """
                with given (stream, id, txn, ts, fee) as (select * from unnest(?::text[], ?::text[], ?::text[], ?::bigint[], ?::bigint[])),
                     l as (select * from given where stream <> 'receipts'), r as (select * from given where stream = 'receipts')
                select coalesce(l.txn, r.txn), l.id, l.ts, l.fee, r.id, r.ts, r.fee,
                       case when l.id is not null and r.id is not null then 'matched'
                            when r.txn in (select txn from l) or l.txn in (select txn from r) then 'out_of_bounds'
                            else 'no_partner' end
                from l full join r on l.txn = r.txn and r.ts - l.ts between ? and ?""",
                all.stream().map(Row::stream).toArray(String[]::new),
                all.stream().map(Row::id).toArray(String[]::new),
                all.stream().map(Row::txn).toArray(String[]::new),
                all.stream().mapToLong(Row::ts).toArray(),
                all.stream().mapToLong(Row::fee).toArray(),
                join().lower(),
                join().upper());
    }

    private List<String> published() throws IOException {
        Map<String, String> last = new HashMap<>();
        pipeline.messages(join().topic()).forEach(message -> last.put(message[0], message[1]));
        List<String> rows = new ArrayList<>();
        for (String value : last.values()) {
            if (value != null) {
                JsonNode row = JSON.readTree(value);
                StringJoiner cells =
                        new StringJoiner(" ").add(row.get("join_key").asText());
                for (String side : List.of(left, "receipts")) {
                    JsonNode time = row.get(side + "_time");
                    cells.add(row.get(side + "_id").asText())
                            .add(
                                    time.isNull()
                                            ? "null"
                                            : "" + Instant.parse(time.asText()).toEpochMilli())
                            .add(row.get(side + "_fee").asText());
                }
                rows.add(cells.toString());
            }
        }
        return rows;
    }

    private boolean isChangeData(String stream) {
        return dwd.stream(stream).isChangeData();
    }

    private void send(Row row, boolean delete) {
        String identity = row.stream()
                + row.orderId()
                + row.id()
                + (isChangeData(row.stream())
                        ? ""
                        : " " + row.ts() + (row.stream().equals("lines") ? "" : " " + row.txn()));
        ObjectNode json = JSON.createObjectNode().put("ts", row.ts()).put("fee", row.fee());
        switch (row.stream()) {
            case "lines" ->
                json.put("order_id", row.orderId()).put("line_id", row.id()).put("txn", row.txn());
            case "claims" -> json.put("id", row.id()).put("txn", row.txn());
            default ->
                json.put("receipt_id", row.id())
                        .put("bank_id", row.bank())
                        .putObject("ref")
                        .put("txn", row.txn());
        }
        produce(
                row.stream(),
                row.orderId() + row.id(),
                delete ? "delete" : live.containsKey(identity) ? "update" : "insert",
                json);
        live.compute(identity, (key, old) -> delete ? null : row);
    }

    private void sendBank(int id, String name) {
        produce(
                "dim_bank",
                "" + id,
                name == null ? "delete" : "insert",
                JSON.createObjectNode().put("id", id).put("name", name));
        banks.compute(id, (key, old) -> name);
    }

    private void produce(String name, String key, String type, ObjectNode row) {
        StreamSettings stream = dwd.stream(name);
        if (stream.isChangeData()) {
            List<String> primaryKey = PRIMARY_KEYS.getOrDefault(name, List.of("id"));
            changes.send(new ChangeMessages.Table(stream.table(), stream.topic(), primaryKey), key, type, row);
        } else {
            pipeline.send(
                    stream.topic(),
                    null,
                    key,
                    type.equals("delete") ? null : row.toString().getBytes(UTF_8));
        }
    }
}
