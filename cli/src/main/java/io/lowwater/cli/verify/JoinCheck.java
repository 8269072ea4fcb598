package io.lowwater.cli.verify;

import io.lowwater.config.JoinSettings;
import io.lowwater.config.OrderStream;
import io.lowwater.config.Settings;
import io.lowwater.ingest.LateDecoder;
import io.lowwater.ingest.OrderDecoder;
import io.lowwater.ingest.OrderRecord;
import io.lowwater.ingest.OrderRecord.Kind;
import io.lowwater.ingest.Position;
import io.lowwater.result.IsoTime;
import io.lowwater.result.TaskWatermark;
import io.lowwater.store.Catalog;
import io.lowwater.store.CopyRows;
import io.lowwater.store.JoinRows;
import io.lowwater.store.JoinTable;
import io.lowwater.store.JoinWriter;
import io.lowwater.store.Sql;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.SortedSet;
import java.util.TreeSet;

/** Compares both joins' pairs and outer rows with the topics, for the orders that have a record in a range. */
final class JoinCheck {
    private static final int REPAIRED_AT_ONCE = 1000;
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
        for (String topic : settings.orders().sourceTopics()) {
            replay.source(
                    topic,
                    new OrderDecoder(settings, topic),
                    account,
                    (record, pending) -> staging.add(record, record.position(), pending));
        }
        staging.finish();
        Scripts.run(connection, "versions.sql", Map.of());
        long inResults = Scripts.count(connection, "winners where ts is not null and not pending");
        findings.account(String.join(", ", settings.orders().sourceTopics()), account, inResults, 0);
        replay.late(
                settings.orders().lateTopic(),
                LateDecoder.orders(Catalog.pipelineId(connection)),
                late -> staging.add(late.record(), late.record().position(), true));
        staging.finish();
        boolean removed = account.removedThrough != TaskWatermark.NONE;
        if (account.removedThrough >= Math.max(range.from(), horizon)) {
            findings.note("Orders with a record at or before " + IsoTime.of(account.removedThrough)
                    + " cannot be checked: Kafka has removed records that may belong to them.");
        }
        for (JoinSettings join : settings.orders().joins()) {
            OrderStream partners = join.partners();
            String name = JoinTable.of(partners).name();
            Map<String, Object> values = new HashMap<>(Map.of(
                    "name", name,
                    "stream", partners.name(),
                    "noun", partners.noun(),
                    "label", partners.labelField(),
                    "quantity", partners == OrderStream.LINES ? "quantity" : "null::numeric",
                    "lower", join.lower(),
                    "upper", join.upper()));
            values.putAll(Map.of(
                    "from", range.from(),
                    "to", range.to(),
                    "removed", removed,
                    "whole_from", Math.max(horizon, account.removedThrough + 1)));
            Scripts.run(connection, "join.sql", values);
            findings.relation(
                    connection,
                    "dwd_" + name + "_outer",
                    Scripts.count(connection, name + "_expected"),
                    Scripts.count(connection, name + "_orders where pending"),
                    name + "_differences");
        }
        return !removed;
    }

    /** The jobs go on safely: their next change to a repaired order finds another revision, and is merged. */
    void repair() throws SQLException {
        for (JoinSettings join : settings.orders().joins()) {
            String differences = JoinTable.of(join.partners()).name() + "_differences";
            Sql.update(connection, "create index on " + differences + " (order_id)");
            try (JoinWriter writer = new JoinWriter(settings, join)) {
                for (String after = ""; ; ) {
                    List<String> ids = Sql.list(
                            connection,
                            "select order_id from " + differences + " where order_id > ? order by 1 limit ?",
                            row -> row.getString(1),
                            after,
                            REPAIRED_AT_ONCE);
                    if (ids.isEmpty()) {
                        break;
                    }
                    repair(writer, join, new TreeSet<>(ids));
                    after = ids.get(ids.size() - 1);
                }
            }
        }
    }

    private void repair(JoinWriter writer, JoinSettings join, SortedSet<String> orderIds) throws SQLException {
        Object ids = orderIds.toArray(String[]::new);
        writer.lock(connection, orderIds);
        List<OrderRecord> records = Sql.list(
                connection, """
                select stream, order_id, id, key, ts, label, quantity, amount, extra, kafka_timestamp,
                       generation, part, kafka_offset, record_index
                from winners where order_id = any (?) and stream in ('ORDERS', ?)""", JoinCheck::record, ids, join.partners().name());
        // What has come since the snapshot stays.
        new JoinRows(join)
                .scan(
                        connection,
                        "order_id = any (?)",
                        (key, row) -> row.records()
                                .filter(record -> replay.isPending(record.position()))
                                .forEach(records::add),
                        ids);
        writer.replace(connection, orderIds, records);
        connection.commit();
        findings.repaired(orderIds.size());
    }

    private static void encode(OrderRecord record, CopyRows out) {
        out.text(record.stream().name()).text(record.orderId()).text(record.id());
        out.bigint(record.kind() == Kind.EVENT ? record.ts() : Long.MAX_VALUE);
        (record.isWithdrawal() ? out.nulls(1) : out.bigint(record.ts())).text(record.label());
        out.numeric(record.quantity())
                .numeric(record.amount())
                .jsonb(record.extra())
                .bigint(record.timestamp());
    }

    private static OrderRecord record(ResultSet row) throws SQLException {
        Kind changeData = row.getObject(5) == null ? Kind.WITHDRAWAL : Kind.ROW;
        return new OrderRecord(
                OrderStream.valueOf(row.getString(1)),
                row.getLong(4) == Long.MAX_VALUE ? changeData : Kind.EVENT,
                row.getString(2),
                row.getString(3),
                row.getLong(5),
                row.getString(6),
                row.getBigDecimal(7),
                row.getBigDecimal(8),
                row.getString(9),
                row.getLong(10),
                new Position(row.getInt(11), row.getInt(12), row.getLong(13), row.getInt(14)));
    }
}
