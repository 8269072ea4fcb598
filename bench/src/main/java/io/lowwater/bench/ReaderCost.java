package io.lowwater.bench;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import io.lowwater.config.Settings;
import io.lowwater.postgres.Database;
import io.lowwater.postgres.Sql;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.IntFunction;
import java.util.stream.Stream;

/**
 * Times what readers pay for joining at query time: the same queries on {@code dwd_order_detail}, and on a table that stores each pair.
 * It writes its rows straight to PostgreSQL.
 */
final class ReaderCost {
    private static final int ORDERS = 1_000_000;
    private static final int LINES = 3;
    private static final int ORDERS_AN_HOUR = 400;
    private static final int HOURS = ORDERS / ORDERS_AN_HOUR;
    private static final long HOUR = Duration.ofHours(1).toMillis();

    private static final String VIEW = "dwd_order_detail";
    private static final String FLAT = "flat_order_detail";

    /** Order {@code n}, with its time {@code t}. The values are those of {@link OrderData}, but the times are spread over 105 days. */
    private static final String EACH_ORDER =
            "(select n, %d + n::bigint * %d as t, 'u' || n %% 9973 as user_id from generate_series(0, %d) n) o"
                    .formatted(Data.START, HOUR / ORDERS_AN_HOUR, ORDERS - 1);

    /** Each order's lines, with their times {@code u}. */
    private static final String EACH_LINE = EACH_ORDER
            + ", lateral (select line, t + line * 900 as u, 's' || (n + line) % 997 as sku_id, line + 9.99 as amount from generate_series(0, "
            + (LINES - 1) + ") line) l";

    /** The rows are as wide as those that the job writes for plain records, and lie in the order of their arrival. */
    private static final String FILL = """
            insert into ods_orders_rows (record_key, kafka_timestamp, kafka_offset, kafka_partition, updated_at, row_key, order_id, ts, user_id, total_amount)
            select t, t, n / 4, n %% 4, from_millis(t), n || ',,' || t, n::text, from_millis(t), user_id, 30.50 from %1$s;
            insert into ods_lines_rows (record_key, kafka_timestamp, kafka_offset, kafka_partition, updated_at, row_key, order_id, line_id, ts, sku_id, quantity, amount)
            select u, u, n / 4 * 3 + line, n %% 4, from_millis(u), n || ',' || line || ',' || u, n::text, line::text, from_millis(u), sku_id, 1, amount
            from %2$s order by o.n, l.line;
            insert into dwd_order_detail_keys (revision, join_key) select 1, n::text from %1$s""".formatted(EACH_ORDER, EACH_LINE);

    /** One row for each pair, with the indexes and the bookkeeping that it takes to keep such rows right: record keys, and a version of each side. */
    private static final String FILL_FLAT = """
            create table flat_rows (
                order_key bigint not null, partner_key bigint not null, order_time timestamptz, line_time timestamptz, due timestamptz,
                order_id text collate "C" not null, line_id text collate "C" not null,
                user_id text, total_amount numeric, order_extra jsonb, order_version bytea,
                sku_id text, quantity numeric, amount numeric, line_extra jsonb, partner_version bytea, updated_at timestamptz not null,
                primary key (order_id, line_id, partner_key, order_key));
            create index on flat_rows (due) where due is not null;
            create index on flat_rows (order_time);
            create index on flat_rows (line_time);
            create view %s as select * from flat_rows where order_time is not null and line_time is not null;
            insert into flat_rows
            select t, u, from_millis(t), from_millis(u), null, n::text, line::text,
                   user_id, 30.50, null, int8send(t) || int8send(0) || int8send(n) || int4send(0),
                   sku_id, 1, amount, null, int8send(u) || int8send(0) || int8send(n) || int4send(0), from_millis(u)
            from %s order by o.n, l.line""".formatted(FLAT, EACH_LINE);

    private static final String PAIRS = """
            select order_id, order_time, user_id, total_amount, order_extra, line_id, line_time, sku_id, quantity, amount, line_extra, updated_at
            from %s where\s""";

    private static final List<Question> QUESTIONS = List.of(
            new Question("order", 101, LINES, true, sample -> PAIRS + "order_id = '" + sample * 9_001 % ORDERS + "'"),
            new Question("hour", 21, ORDERS_AN_HOUR * LINES, true, sample -> pairsOfHour(sample * 113 % HOURS)),
            new Question(
                    "revenue",
                    5,
                    (HOURS + 23) / 24,
                    false,
                    sample -> "select date_trunc('day', order_time, 'UTC'), sum(amount) from %s group by 1"));

    private final Connection connection;
    private final Map<String, Double> figures = new LinkedHashMap<>();
    private long wrongRows;

    /**
     * One thing that a reader asks.
     *
     * @param rows how many rows each answer must have
     * @param isSelective whether it should read only a few rows, through indexes
     * @param query gives each sample's text, with {@code %s} for the relation
     */
    private record Question(String name, int samples, int rows, boolean isSelective, IntFunction<String> query) {}

    private ReaderCost(Connection connection) {
        this.connection = connection;
    }

    /** Takes the settings of an empty pipeline, and drops its schema at the end. */
    static Measure measure(Settings settings) {
        Database.with(settings.postgres(), connection -> {
            Sql.update(connection, FILL);
            Sql.update(connection, FILL_FLAT);
            Sql.update(connection, "vacuum analyze ods_orders_rows, ods_lines_rows, dwd_order_detail_keys, flat_rows");
            return Sql.update(connection, "checkpoint");
        });
        return Database.with(settings.postgres(), connection -> {
            ReaderCost cost = new ReaderCost(connection);
            for (Question question : QUESTIONS) {
                cost.time(question);
                if (question.isSelective) {
                    cost.explain(question);
                }
            }
            Sql.update(connection, "drop schema " + settings.postgres().schema() + " cascade");
            return new Measure(0, 0, 0, 0, cost.wrongRows, cost.figures);
        });
    }

    /** The two relations take turns at going first. The first sample only warms the caches. */
    private void time(Question question) throws SQLException {
        List<Double> onView = new ArrayList<>();
        List<Double> onFlat = new ArrayList<>();
        for (int sample = 0; sample <= question.samples; sample++) {
            Map<String, Integer> surplus = new HashMap<>();
            for (boolean isView : sample % 2 == 0 ? List.of(true, false) : List.of(false, true)) {
                String query = question.query.apply(sample).formatted(isView ? VIEW : FLAT);
                long started = System.nanoTime();
                List<String> answer = Sql.list(connection, query, ReaderCost::text);
                if (sample > 0) {
                    (isView ? onView : onFlat).add(HistoryCost.millisSince(started));
                }
                answer.forEach(row -> surplus.merge(row, isView ? 1 : -1, Integer::sum));
                // Two empty answers would be equal too.
                wrongRows += isView ? 0 : Math.abs(answer.size() - question.rows);
            }
            wrongRows += surplus.values().stream().mapToInt(Math::abs).sum();
        }
        figures.put(question.name + "_view_ms", HistoryCost.median(onView));
        figures.put(question.name + "_flat_ms", HistoryCost.median(onFlat));
        figures.put(question.name + "_ratio", HistoryCost.median(onView) / HistoryCost.median(onFlat));
    }

    /** Notes whether the plan finds all its rows through indexes, and how many pages it touches. */
    private void explain(Question question) throws SQLException {
        for (String relation : List.of(VIEW, FLAT)) {
            String json = Sql.one(
                    connection,
                    "explain (analyze, buffers, format json) "
                            + question.query.apply(1).formatted(relation),
                    row -> row.getString(1));
            JsonNode plan =
                    Rivals.read(json.getBytes(UTF_8), JsonNode.class).path(0).path("Plan");
            String name = question.name + (relation.equals(VIEW) ? "_view" : "_flat");
            figures.put(name + "_uses_indexes", nodes(plan).anyMatch(ReaderCost::readsEverything) ? 0.0 : 1.0);
            figures.put(
                    name + "_pages",
                    plan.path("Shared Hit Blocks").asDouble()
                            + plan.path("Shared Read Blocks").asDouble());
        }
    }

    /** A scan of an index without a condition is no better than one of the table. */
    private static boolean readsEverything(JsonNode node) {
        return node.path("Node Type").asText().equals("Seq Scan")
                || (node.has("Index Name") && !node.has("Index Cond"));
    }

    private static Stream<JsonNode> nodes(JsonNode plan) {
        List<JsonNode> children = new ArrayList<>();
        plan.path("Plans").forEach(children::add);
        return Stream.concat(Stream.of(plan), children.stream().flatMap(ReaderCost::nodes));
    }

    private static String pairsOfHour(int hour) {
        long from = Data.START + hour * HOUR;
        return PAIRS + "order_time >= '" + Instant.ofEpochMilli(from) + "' and order_time < '"
                + Instant.ofEpochMilli(from + HOUR) + "'";
    }

    private static String text(ResultSet row) throws SQLException {
        StringBuilder text = new StringBuilder();
        int columns = row.getMetaData().getColumnCount();
        for (int column = 1; column <= columns; column++) {
            text.append(row.getString(column)).append('\t');
        }
        return text.toString();
    }
}
