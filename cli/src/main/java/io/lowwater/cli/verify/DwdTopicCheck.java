package io.lowwater.cli.verify;

import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.cfg.JsonNodeFeature;
import com.fasterxml.jackson.databind.json.JsonMapper;
import io.lowwater.cli.support.Range;
import io.lowwater.cli.verify.scripts.Scripts;
import io.lowwater.compacted.TopicComparison;
import io.lowwater.config.StreamColumn.Role;
import io.lowwater.core.Limits;
import io.lowwater.core.Times;
import io.lowwater.dwd.join.Departures;
import io.lowwater.dwd.join.Entry;
import io.lowwater.dwd.join.Join;
import io.lowwater.dwd.join.JoinWriter;
import io.lowwater.dwd.join.JoinWriters;
import io.lowwater.dwd.join.Side;
import io.lowwater.dwd.join.SideRows;
import io.lowwater.format.Field;
import io.lowwater.kafka.TopicReader;
import io.lowwater.kafka.Topics;
import io.lowwater.kafka.Topics.Topic;
import io.lowwater.postgres.Sql;
import io.lowwater.progress.Watermarks;
import java.io.IOException;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.DateTimeException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.LongSummaryStatistics;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/** Compares the last message for each key of one DWD topic with the join of the stored rows. */
final class DwdTopicCheck implements TopicComparison.Form {
    /** Writes equal JSON the same way, whatever the order of its members and the zeros after its numbers. */
    private static final JsonMapper JSON = JsonMapper.builder()
            .enable(DeserializationFeature.USE_BIG_DECIMAL_FOR_FLOATS)
            .enable(JsonNodeFeature.WRITE_PROPERTIES_SORTED)
            .build();

    private static final int KEYS_AT_ONCE = 1000;

    private final Connection connection;
    private final Join join;
    private final String name;
    private boolean trimmed;

    /** The table that {@link TopicComparison} has made. */
    private String compared = "";

    DwdTopicCheck(Connection connection, Join join) {
        this.connection = connection;
        this.join = join;
        name = JoinCheck.tablePrefix(join);
    }

    /**
     * Reads the topic. This comes after the snapshot and before the source topics are read, so a message that is newer than the
     * snapshot is of a key that counts as pending.
     */
    void read(Topics topics, TopicReader reader) throws SQLException {
        JoinCheck.findCrowdedKeys(connection, join);
        Topic topic = topics.require(join.settings().topic());
        Map<TopicPartition, Long> beginnings = topics.offsets(topic, OffsetSpec.earliest());
        trimmed = beginnings.values().stream().anyMatch(offset -> offset > 0);
        compared = TopicComparison.compare(connection, name, this, reader, beginnings, reader.ends(topic.partitions()));
    }

    /** A message whose key is not of the jobs' form is someone else's. */
    @Override
    public Optional<TopicComparison.Row> read(byte @Nullable [] kafkaKey, byte @Nullable [] value) {
        JsonNode fields = parse(kafkaKey);
        String pairId = fields.path("pair_id").asText();
        String key = Join.keyOfMessage(fields.path(join.settings().keyColumn()).asText(), pairId);
        boolean ours = pairId.contains(":")
                && Stream.of(key, pairId)
                        .noneMatch(part -> part.indexOf(0) >= 0 || Field.exceeds(part, 2 * Limits.ID_BYTES));
        return ours ? Optional.of(row(key, pairId, value)) : Optional.empty();
    }

    /** SQL decides which rows pair. Only the form of a message is the jobs' own. */
    @Override
    public void eachStored(TopicComparison.Visitor visitor) throws SQLException {
        SideRows left = new SideRows(join.left());
        SideRows right = new SideRows(join.right());
        long watermark = Watermarks.of(connection, join.name());
        String query =
                "select k.due, %s, %s from %s left join %s k on k.join_key = coalesce(l.%s, r.%s) where (l.row_key is not null or %s) and (r.row_key is not null or %s)"
                        .formatted(
                                left.selection("l"),
                                right.selection("r"),
                                JoinCheck.fullJoin(join),
                                join.keys().name(),
                                join.left().keyColumn().quoted(),
                                join.right().keyColumn().quoted(),
                                join.pads(false),
                                join.pads(true));
        Sql.eachInSmallFetches(connection, query, result -> {
            Entry leftRow = result.getObject(2) == null ? null : left.entry(result, 2);
            Entry rightRow = result.getObject(2 + left.width()) == null ? null : right.entry(result, 2 + left.width());
            Entry first = Objects.requireNonNull(leftRow != null ? leftRow : rightRow);
            String pairId =
                    Join.pairId(leftRow == null ? null : leftRow.token(), rightRow == null ? null : rightRow.token());
            boolean notDue = (leftRow == null || rightRow == null)
                    && (join.due(first) >= Sql.longOr(result, 1, Long.MAX_VALUE)
                            || (first.time() != Times.NONE && join.due(first) >= watermark));
            visitor.visit(row(first.key(), pairId, join.message(first.key(), pairId, leftRow, rightRow)), notDue);
        });
    }

    /** Needs the tables of the streams' checks, and {@code late_keys}. */
    void compare(Findings findings, Range range, long horizon) throws SQLException {
        String changing = String.join(
                " union ",
                StreamCheck.changingKeysQuery(join.left()),
                StreamCheck.changingKeysQuery(join.right()),
                new Departures(join.name()).unsettledKeysQuery(),
                "select join_key from late_keys where join_name = '" + join.name() + "'");
        Map<String, Object> values = Map.of(
                "name",
                name,
                "key",
                join.settings().keyColumn(),
                "changing",
                changing,
                "flagged",
                join.keys().crowdedKeysQuery(),
                "from",
                range.from(),
                "to",
                range.to(),
                "horizon",
                horizon,
                "has_horizon",
                horizon != Times.NONE,
                "trimmed",
                trimmed,
                "keys",
                compared);
        Scripts.run(connection, "dwd-topic.sql", values);
        findings.relation(
                connection,
                "topic " + join.settings().topic(),
                Scripts.count(connection, name + "_messages where compared"),
                Scripts.count(connection, name + "_messages where pending"),
                Scripts.count(connection, name + "_messages where not compared"),
                name + "_topic_differences");
        for (Side side : join.sides()) {
            findings.pendingSince(
                    connection,
                    "select min(kafka_timestamp) from %s where %s in (table %s_changing_keys)"
                            .formatted(side.layout().table(), side.keyColumn().quoted(), name));
        }
        if (trimmed) {
            findings.note("Kafka has deleted the start of " + join.settings().topic()
                    + ", so rows that it lacks are not counted as missing.");
        }
    }

    void repair(Findings findings, JoinWriters writers) throws SQLException {
        String repairs = name + "_topic_repairs";
        Sql.inPages(connection, "join_key", repairs, KEYS_AT_ONCE, keys -> {
            List<Entry> named = new ArrayList<>();
            Sql.each(
                    connection,
                    "select join_key, pair_id from " + repairs + " where join_key = any (?)",
                    row -> named.addAll(
                            row.getString(2).isEmpty()
                                    ? List.of(Entry.namingAll(row.getString(1)))
                                    : Entry.namingPair(row.getString(1), row.getString(2))),
                    (Object) keys.toArray(String[]::new));
            writers.of(join).settle(connection, named, JoinWriter.Purpose.REPAIR);
        });
        findings.repaired(Scripts.count(connection, name + "_topic_differences"));
    }

    private TopicComparison.Row row(String key, String pairId, byte @Nullable [] value) {
        JsonNode row = parse(value);
        LongSummaryStatistics times = Stream.of(join.left(), join.right())
                .map(side -> row.path(side.shownAs(Role.TIME).orElseThrow()).asText())
                .filter(time -> time.endsWith("Z"))
                .mapToLong(DwdTopicCheck::millis)
                .summaryStatistics();
        try {
            return new TopicComparison.Row(
                    key,
                    pairId,
                    0,
                    value == null ? null : JSON.writeValueAsBytes(row),
                    times.getCount() == 0 ? Limits.LATEST_TIME : times.getMin(),
                    times.getCount() == 0 ? Limits.EARLIEST_TIME : times.getMax());
        } catch (IOException e) {
            throw new IllegalStateException(e);
        }
    }

    private static long millis(String time) {
        try {
            return Instant.parse(time).toEpochMilli();
        } catch (DateTimeException | ArithmeticException e) {
            return Limits.LATEST_TIME;
        }
    }

    private static JsonNode parse(byte @Nullable [] bytes) {
        try {
            return bytes == null ? JSON.missingNode() : JSON.readTree(bytes);
        } catch (IOException notJson) {
            return JSON.missingNode();
        }
    }
}
