package io.lowwater.cli.verify;

import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.cfg.JsonNodeFeature;
import com.fasterxml.jackson.databind.json.JsonMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.lowwater.cli.support.Range;
import io.lowwater.cli.verify.scripts.Scripts;
import io.lowwater.compacted.TopicComparison;
import io.lowwater.config.Settings;
import io.lowwater.core.Limits;
import io.lowwater.format.Field;
import io.lowwater.kafka.TopicReader;
import io.lowwater.kafka.Topics;
import io.lowwater.kafka.Topics.Topic;
import io.lowwater.orders.DwdKey;
import io.lowwater.orders.Join;
import io.lowwater.orders.JoinTables;
import io.lowwater.orders.relations.TopicFields;
import java.io.IOException;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.DateTimeException;
import java.time.Instant;
import java.util.LongSummaryStatistics;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/** Compares the last message for each key of one DWD topic with the stored rows. */
final class DwdTopicCheck implements TopicComparison.Form {
    /** Writes equal JSON the same way, whatever the order of its members and the zeros after its numbers. */
    private static final JsonMapper JSON = JsonMapper.builder()
            .enable(DeserializationFeature.USE_BIG_DECIMAL_FOR_FLOATS)
            .enable(JsonNodeFeature.WRITE_PROPERTIES_SORTED)
            .build();

    private final Connection connection;
    private final Join join;
    private final String name;
    private boolean trimmed;

    /** The table that {@link TopicComparison} has made. */
    private String compared = "";

    /** True while the topic's messages may have other fields than the settings ask for, so that those are not compared. */
    private boolean ignoresOtherFields;

    DwdTopicCheck(Connection connection, Join join) {
        this.connection = connection;
        this.join = join;
        name = join.name();
    }

    /**
     * Reads the topic. This comes after the snapshot and before the source topics are read, so a message that is newer than the
     * snapshot is of an order that counts as pending.
     */
    void read(Settings settings, Topics topics, TopicReader reader) throws SQLException {
        ignoresOtherFields =
                TopicFields.isOutdated(connection, settings, join) && new JoinTables(connection, join).hasOtherFields();
        Topic topic = topics.require(join.settings().topic());
        Map<TopicPartition, Long> beginnings = topics.offsets(topic, OffsetSpec.earliest());
        trimmed = beginnings.values().stream().anyMatch(offset -> offset > 0);
        compared = TopicComparison.compare(connection, name, this, reader, beginnings, reader.ends(topic.partitions()));
    }

    @Override
    public Optional<TopicComparison.Row> read(byte @Nullable [] key, byte @Nullable [] value) {
        return key(key).map(parsed -> row(parsed, value));
    }

    @Override
    public void eachStored(TopicComparison.Visitor visitor) throws SQLException {
        new JoinTables(connection, join).eachMessage((key, value, notDue) -> visitor.visit(row(key, value), notDue));
    }

    /** Needs the order records that {@link StagedRecords} has staged. The topic keeps the rows that {@code prune} has removed behind the horizon. */
    void compare(Findings findings, Range range, long horizon) throws SQLException {
        Map<String, Object> values = JoinCheck.names(join);
        values.putAll(Map.of(
                "from", range.from(), "to", range.to(), "horizon", horizon, "trimmed", trimmed, "keys", compared));
        Scripts.run(connection, "dwd-topic.sql", values);
        findings.relation(
                connection,
                "topic " + join.settings().topic(),
                Scripts.count(connection, name + "_messages where compared"),
                Scripts.count(connection, name + "_messages where pending"),
                Scripts.count(connection, name + "_messages where not compared"),
                name + "_topic_differences");
        if (ignoresOtherFields) {
            findings.note(
                    "The other fields on " + join.settings().topic()
                            + " are not compared, until the reconciler has published its rows again with those that keep lists.");
        }
        if (trimmed) {
            findings.note("Kafka has deleted the start of " + join.settings().topic()
                    + ", so rows that it lacks are not counted as missing.");
        }
    }

    void repair(Findings findings, Settings settings) throws SQLException {
        new JoinTables(connection, join).republish(settings, name + "_topic_differences");
        findings.repaired(Scripts.count(connection, name + "_topic_differences"));
    }

    /** A message whose key is not of the jobs' form is someone else's. */
    private Optional<DwdKey> key(byte @Nullable [] bytes) {
        JsonNode key = parse(bytes);
        DwdKey read = DwdKey.read(
                join, key.path(join.keyColumn()).asText(), key.path("pair_id").asText());
        boolean ours = Stream.of(read.orderId(), read.pairId())
                .noneMatch(part -> part.isEmpty() || part.indexOf(0) >= 0 || Field.exceeds(part, 2 * Limits.ID_BYTES));
        return ours ? Optional.of(read) : Optional.empty();
    }

    private TopicComparison.Row row(DwdKey key, byte @Nullable [] value) {
        JsonNode row = parse(value);
        if (ignoresOtherFields && row instanceof ObjectNode columns) {
            join.sides().forEach(side -> columns.remove(side.columns().extra()));
        }
        LongSummaryStatistics times = Stream.of(join.left(), join.right())
                .map(side -> row.path(side.timeColumn()).asText())
                .filter(time -> time.endsWith("Z"))
                .mapToLong(DwdTopicCheck::millis)
                .summaryStatistics();
        try {
            return new TopicComparison.Row(
                    key.orderId(),
                    key.pairId(),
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
