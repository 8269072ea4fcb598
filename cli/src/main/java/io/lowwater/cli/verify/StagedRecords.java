package io.lowwater.cli.verify;

import io.lowwater.cli.verify.scripts.Scripts;
import io.lowwater.config.DwdSettings;
import io.lowwater.config.Settings;
import io.lowwater.config.StreamId;
import io.lowwater.core.Position;
import io.lowwater.core.Times;
import io.lowwater.format.DeadLetter;
import io.lowwater.orders.Join;
import io.lowwater.orders.LateOrder;
import io.lowwater.orders.OrderDecoder;
import io.lowwater.orders.OrderRecord;
import io.lowwater.orders.OrderRecord.Kind;
import io.lowwater.orders.changedata.ChangeDecoder;
import io.lowwater.orders.changedata.ChangeReplay;
import io.lowwater.orders.changedata.LogPlace;
import io.lowwater.postgres.Catalog;
import io.lowwater.postgres.CopyRows;
import io.lowwater.postgres.PipelineSecret;
import io.lowwater.postgres.Sql;
import io.lowwater.postgres.Staging;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Reads the orders job's topics again into two temporary tables: {@code order_records}, with every version of every record, and
 * {@code winners}, with the greatest of each. Their column {@code stream} holds a record's {@link #tag}.
 */
final class StagedRecords {
    private static final String COLUMNS =
            "stream text, order_id text collate \"C\", id text collate \"C\", key bigint, ts bigint, "
                    + "label text, quantity numeric, amount numeric, extra jsonb, typed jsonb, kafka_timestamp bigint";

    private final Connection connection;
    private final Settings settings;
    private final Replay replay;
    private final Staging<OrderRecord> staging;
    private final Map<String, Account> accounts = new LinkedHashMap<>();

    StagedRecords(Connection connection, Settings settings, Replay replay) throws SQLException {
        this.connection = connection;
        this.settings = settings;
        this.replay = replay;
        staging = new Staging<>(connection, "order_records", COLUMNS, StagedRecords::encode);
        settings.dwd().sourceTopics().forEach(topic -> accounts.put(topic, new Account()));
    }

    /** Tells the records of one side of a join from all others. A copy's is the join's name and the stream's. */
    static String tag(Join.Side side) {
        return tag(side.stream(), side.placement());
    }

    /** A query for the position of each dead letter that is now a record {@code r} with one of the tags, and meets the condition. */
    static String acceptedLetters(List<String> tags, String condition) {
        return """
                select generation, part, kafka_offset, record_index from order_records r
                where stream in ('%s') and ts is not null and %s
                  and (generation, part, kafka_offset, record_index)
                      in (select generation, kafka_partition, kafka_offset, record_index from dead_letters)""".formatted(String.join("', '", tags), condition);
    }

    void read(Findings findings) throws SQLException {
        DwdSettings dwd = settings.dwd();
        for (String topic : dwd.sourceTopics()) {
            if (!dwd.hasChanges(topic)) {
                replay.source(topic, new OrderDecoder(settings, topic), account(topic), this::stage);
            }
        }
        if (dwd.hasChanges()) {
            stageChanges(dwd.sourceTopics().stream().filter(dwd::hasChanges).toList());
        }
        staging.finish();
        Scripts.run(connection, "versions.sql", Map.of());
        Account total = new Account();
        accounts.values().forEach(total::add);
        long inResults =
                Scripts.count(connection, "winners where ts is not null and not pending and stream not like '%/%'");
        findings.account(String.join(", ", dwd.sourceTopics()), total, inResults, 0, "skipped or replaced");
        if (!dwd.joins().isEmpty()) {
            replay.late(
                    settings.orders().lateTopic(),
                    LateOrder.decoder(Catalog.pipelineId(connection), PipelineSecret.read(connection)),
                    late -> stage(late.record(), true));
            staging.finish();
        }
    }

    /** The latest time that a record can have had which Kafka has removed from one of the topics, or {@link Times#NONE}. */
    long removedThrough(List<String> topics) {
        return topics.stream()
                .mapToLong(topic -> account(topic).removedThrough)
                .max()
                .orElse(Times.NONE);
    }

    /** Whether one of the topics has lost a record whose time lies in the future, so that {@link #removedThrough} is too early. */
    boolean hasRemovedFutureRecord(List<String> topics) {
        return topics.stream().anyMatch(topic -> account(topic).hasRemovedFutureRecord());
    }

    Replay replay() {
        return replay;
    }

    /** The records of one side under these keys, from a relation with the columns of {@code winners}. */
    List<OrderRecord> records(String relation, Join.Side side, List<String> orderIds) throws SQLException {
        return select(
                relation,
                tag(side),
                orderIds,
                row -> side.record(
                        row.getString(1),
                        row.getString(2),
                        row.getLong(3),
                        row.getObject(4, Long.class),
                        Join.Values.read(row, 5),
                        row.getLong(10),
                        position(row)));
    }

    /** The winning rows of a dimension with these ids. */
    List<OrderRecord> winners(StreamId dimension, List<String> ids) throws SQLException {
        return select(
                "winners",
                dimension.word(),
                ids,
                row -> new OrderRecord(
                        dimension,
                        Kind.of(row.getLong(3), row.getObject(4) != null),
                        row.getString(1),
                        "",
                        row.getLong(3),
                        0,
                        null,
                        null,
                        null,
                        null,
                        row.getLong(10),
                        position(row),
                        row.getString(9),
                        null));
    }

    private List<OrderRecord> select(String relation, String tag, List<String> orderIds, Sql.Mapper<OrderRecord> mapper)
            throws SQLException {
        return Sql.list(connection, """
                select order_id, id, key, ts, label, quantity, amount, extra, typed, kafka_timestamp, generation, part, kafka_offset, record_index
                from %s where order_id = any (?) and stream = ?""".formatted(relation), mapper, orderIds.toArray(String[]::new), tag);
    }

    /** If Kafka has removed changes, one that finds no row here may have found it in the job, so no dead letter is expected of it. */
    private void stageChanges(List<String> topics) throws SQLException {
        ChangeLog log = new ChangeLog(connection, settings);
        for (String topic : topics) {
            replay.source(topic, ChangeDecoder.of(settings, topic), account(topic), log::add);
        }
        if (removedThrough(topics) != Times.NONE) {
            replay.letters().excuseUnappliedChanges();
        }
        log.replay(new ChangeReplay.Results() {
            @Override
            public void record(OrderRecord record, LogPlace cause) {
                stage(record, replay.isPending(cause.position()));
            }

            @Override
            public void refused(DeadLetter letter, LogPlace cause) {
                Account account = account(letter.topic());
                if (account.removedThrough == Times.NONE && !replay.isPending(cause.position())) {
                    account.refused++;
                    replay.letters().expect(letter, cause.timestamp());
                }
            }

            @Override
            public void warned(DeadLetter letter) {
                replay.letters().allow(letter);
            }
        });
    }

    private Account account(String topic) {
        return Objects.requireNonNull(accounts.get(topic));
    }

    private void stage(OrderRecord record, boolean pending) {
        int size = Stream.of(record.extra(), record.columns())
                .filter(Objects::nonNull)
                .mapToInt(String::length)
                .sum();
        staging.add(record, record.position(), pending, size);
    }

    private static String tag(StreamId stream, OrderRecord.@Nullable Placement placement) {
        return (placement == null ? "" : placement.join() + "/") + stream.word();
    }

    private static void encode(OrderRecord record, CopyRows out) {
        out.text(tag(record.stream(), record.placement()))
                .text(record.orderId())
                .text(record.id())
                .bigint(record.key());
        (record.isWithdrawal() ? out.nulls(1) : out.bigint(record.ts())).text(record.label());
        out.numeric(record.quantity())
                .numeric(record.amount())
                .jsonb(record.extra())
                .jsonb(record.columns())
                .bigint(record.timestamp());
    }

    private static Position position(ResultSet row) throws SQLException {
        return new Position(row.getInt(11), row.getInt(12), row.getLong(13), row.getInt(14));
    }
}
