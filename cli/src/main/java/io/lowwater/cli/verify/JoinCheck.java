package io.lowwater.cli.verify;

import io.lowwater.cli.support.Range;
import io.lowwater.config.OrderStream;
import io.lowwater.config.Settings;
import io.lowwater.core.Limits;
import io.lowwater.core.Position;
import io.lowwater.core.Times;
import io.lowwater.format.DeadLetter;
import io.lowwater.orders.Join;
import io.lowwater.orders.JoinTables;
import io.lowwater.orders.LateOrder;
import io.lowwater.orders.OrderDecoder;
import io.lowwater.orders.OrderRecord;
import io.lowwater.orders.OrderRecord.Kind;
import io.lowwater.orders.changedata.ChangeDecoder;
import io.lowwater.orders.changedata.ChangeReplay;
import io.lowwater.orders.changedata.LogPlace;
import io.lowwater.postgres.Catalog;
import io.lowwater.postgres.CopyRows;
import io.lowwater.postgres.Sql;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Compares both joins' pairs and outer rows with the topics, for the orders that have a record in a range. */
final class JoinCheck {

    private static final String COLUMNS =
            "stream text, order_id text collate \"C\", id text collate \"C\", key bigint, "
                    + "ts bigint, label text, quantity numeric, amount numeric, extra jsonb, kafka_timestamp bigint";

    private final Connection connection;
    private final Settings settings;
    private final Findings findings;
    private final Replay replay;

    JoinCheck(Connection connection, Settings settings, Findings findings, Replay replay) {
        this.connection = connection;
        this.settings = settings;
        this.findings = findings;
        this.replay = replay;
    }

    /** Returns whether every record in the topics was either compared or pending. */
    boolean compare(Range range, long horizon) throws SQLException {
        Staging<OrderRecord> staging = new Staging<>(connection, "order_records", COLUMNS, JoinCheck::encode);
        Account account = new Account();
        if (settings.orders().isChangeData()) {
            stageChanges(staging, account);
        } else {
            for (String topic : settings.orders().sourceTopics()) {
                replay.source(
                        topic,
                        new OrderDecoder(settings, topic),
                        account,
                        (record, pending) -> stage(staging, record, pending));
            }
        }
        staging.finish();
        Scripts.run(connection, "versions.sql", Map.of());
        long inResults = Scripts.count(connection, "winners where ts is not null and not pending");
        findings.account(String.join(", ", settings.orders().sourceTopics()), account, inResults, 0);
        replay.late(
                settings.orders().lateTopic(),
                LateOrder.decoder(Catalog.pipelineId(connection)),
                late -> stage(staging, late.record(), true));
        staging.finish();
        boolean removed = account.removedThrough != Times.NONE;
        if (account.removedThrough >= Math.max(range.from(), horizon)) {
            findings.note("Orders with a record at or before " + Times.iso(account.removedThrough)
                    + " cannot be checked: Kafka has removed records that may belong to them.");
        }
        for (Join join : Join.all(settings)) {
            OrderStream partners = join.right().stream();
            String name = join.name();
            Map<String, Object> values = new HashMap<>(Map.of(
                    "name", name,
                    "stream", partners.name(),
                    "noun", partners.noun(),
                    "label", partners.labelField(),
                    "quantity", partners.hasQuantity() ? "quantity" : "null::numeric",
                    "lower", join.settings().lower(),
                    "upper", join.settings().upper(),
                    "withdrawals",
                            new JoinTables(connection, join).withdrawalsQuery()
                                    + (settings.orders().isChangeData()
                                            ? " union all " + ChangeReplay.ordersWithoutBaseQuery()
                                            : "")));
            values.putAll(Map.of(
                    "from",
                    range.from(),
                    "to",
                    range.to(),
                    "removed",
                    removed,
                    "most_pairs",
                    Limits.PAIRS,
                    "whole_from",
                    Math.max(horizon, account.removedThrough + 1)));
            Scripts.run(connection, "join.sql", values);
            long stored = Scripts.count(connection, join.outerView());
            long compared = Scripts.count(connection, name + "_stored");
            findings.results(stored, compared);
            findings.relation(
                    connection,
                    join.outerView(),
                    Scripts.count(connection, name + "_expected"),
                    Scripts.count(connection, name + "_orders where pending"),
                    stored - compared,
                    name + "_differences");
            Sql.each(
                    connection,
                    "select order_id from " + name + "_sides where crowded order by 1 limit 5",
                    row -> findings.note("The order id " + row.getString(1) + " has too many records for "
                            + join.outerView() + ", so its rows cannot be checked."));
        }
        findings.pendingSince(
                connection,
                "select min(kafka_timestamp) from order_records where not pending and order_id in (select order_id from order_records where pending)");
        return !removed;
    }

    /** Gives each order that differs the rows of its winning records. Records that came since the snapshot stay. */
    void repair() throws SQLException {
        for (Join join : Join.all(settings)) {
            String differences = join.name() + "_differences";
            Sql.update(connection, "create index on " + differences + " (order_id)");
            new JoinTables(connection, join)
                    .replace(settings, differences, ids -> winners(join, ids), replay::isPending);
            if (settings.orders().isChangeData()) {
                ChangeReplay.repair(connection, differences);
            }
            findings.repaired(Scripts.count(connection, differences));
        }
    }

    /** If Kafka has removed changes, one that finds no row here may have found it in the job, so no dead letter is expected of it. */
    private void stageChanges(Staging<OrderRecord> staging, Account account) throws SQLException {
        ChangeLog log = new ChangeLog(connection, settings);
        for (String topic : settings.orders().sourceTopics()) {
            replay.source(topic, new ChangeDecoder(settings, topic), account, log::add);
        }
        boolean whole = account.removedThrough == Times.NONE;
        if (!whole) {
            replay.letters().excuseUnappliedChanges();
        }
        log.replay(new ChangeReplay.Results() {
            @Override
            public void record(OrderRecord record, LogPlace cause) {
                stage(staging, record, replay.isPending(cause.position()));
            }

            @Override
            public void refused(DeadLetter letter, LogPlace cause) {
                if (whole && !replay.isPending(cause.position())) {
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

    private List<OrderRecord> winners(Join join, List<String> orderIds) throws SQLException {
        return Sql.list(
                connection,
                """
                select stream, order_id, id, key, ts, label, quantity, amount, extra, kafka_timestamp,
                       generation, part, kafka_offset, record_index
                from winners where order_id = any (?) and stream in (?, ?)""",
                JoinCheck::record,
                orderIds.toArray(String[]::new),
                join.left().stream().name(),
                join.right().stream().name());
    }

    private static void stage(Staging<OrderRecord> staging, OrderRecord record, boolean pending) {
        staging.add(
                record,
                record.position(),
                pending,
                record.extra() == null ? 0 : record.extra().length());
    }

    private static void encode(OrderRecord record, CopyRows out) {
        out.text(record.stream().name()).text(record.orderId()).text(record.id());
        out.bigint(record.key());
        (record.isWithdrawal() ? out.nulls(1) : out.bigint(record.ts())).text(record.label());
        out.numeric(record.quantity())
                .numeric(record.amount())
                .jsonb(record.extra())
                .bigint(record.timestamp());
    }

    private static OrderRecord record(ResultSet row) throws SQLException {
        return new OrderRecord(
                OrderStream.valueOf(row.getString(1)),
                Kind.of(row.getLong(4), row.getObject(5) != null),
                row.getString(2),
                row.getString(3),
                row.getLong(4),
                row.getLong(5),
                row.getString(6),
                row.getBigDecimal(7),
                row.getBigDecimal(8),
                row.getString(9),
                row.getLong(10),
                new Position(row.getInt(11), row.getInt(12), row.getLong(13), row.getInt(14)));
    }
}
