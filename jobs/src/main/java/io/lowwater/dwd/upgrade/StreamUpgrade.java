package io.lowwater.dwd.upgrade;

import io.lowwater.LowwaterException;
import io.lowwater.config.Settings;
import io.lowwater.config.StreamSettings;
import io.lowwater.core.Position;
import io.lowwater.core.Times;
import io.lowwater.dwd.layout.StreamState;
import io.lowwater.dwd.rows.LogPlace;
import io.lowwater.dwd.rows.Row;
import io.lowwater.dwd.rows.Row.State;
import io.lowwater.dwd.rows.RowKeys;
import io.lowwater.dwd.rows.RowReader;
import io.lowwater.dwd.rows.RowTable;
import io.lowwater.dwd.rows.StreamLayout;
import io.lowwater.dwd.rows.Values;
import io.lowwater.dwd.store.RowSet;
import io.lowwater.dwd.store.RowWriter;
import io.lowwater.dwd.views.StoredRelation;
import io.lowwater.format.Refusal;
import io.lowwater.format.envelope.Envelope.SourceLog;
import io.lowwater.postgres.Catalog;
import io.lowwater.postgres.PipelineSecret;
import io.lowwater.postgres.Sql;
import java.nio.ByteBuffer;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.Arrays;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Moves one stream's rows. It lists them in a work table, and deletes each from there in the transaction that stores it. */
final class StreamUpgrade {
    /**
     * The joins' tables have a record's values as they were read at the time, so those count wherever they are of the source row's last
     * change. A source row without them has a change that waits on the late topic, has been pruned, or is left from an earlier primary key.
     * A record of change data without a source row is one that release 0.1.0 stored.
     */
    private static final String LIST_ROWS = """
            create table %1$s as
            with records as (
                select distinct on (first_id, second_id, substr(version, 9), standard -> 'ts') *, substr(version, 9) as position
                from (%2$s) r order by first_id, second_id, substr(version, 9), standard -> 'ts', record_key, updated_at desc
            ), ids as (
                select distinct first_id, second_id from records
            ), sources as (
                select distinct on (position, case when state <> 'live' then ctid end) *
                from (select *, ctid, int4send(generation) || int4send(kafka_partition) || int8send(kafka_offset) || int4send(record_index) as position
                      from source_rows where stream = '%3$s') s
                order by position, case when state <> 'live' then ctid end, starts_with(source_table, '? ')
            ), listed as (
                select row_key, source_table,
                       case when state = 'withheld' and d.reason <> 'behind_horizon' then 'refused'
                            when state = 'live' and ids.first_id is null and %4$s then 'withheld' else state end as state,
                       s.record_key, int8send(kafka_timestamp) || s.position as version, source_time, source_position,
                       s.order_id as first_id, s.record_id as second_id, standard, typed, extra, updated_at,
                       case when standard is null or leaves_out or %5$s then image end as image, ids.first_id is not null as is_joined
                from sources s
                left join records r on r.position = s.position and state = 'live'
                left join ids on (ids.first_id, ids.second_id) = (s.order_id, s.record_id)
                left join dead_letters d using (generation, kafka_partition, kafka_offset, record_index)
                union all
                select null, '#', 'live', null, version, null, null, first_id, second_id, standard, typed, extra, updated_at, null, true
                from records where is_event
                union all
                select null, '? ' || first_id, 'live', record_key, version, null, null, first_id, second_id, standard, typed, extra, updated_at, null, true
                from records r
                where not is_event
                  and not exists (select from sources s where s.position = r.position and state = 'live')
                  and not exists (select from sources s where (s.order_id, s.record_id) = (r.first_id, r.second_id))
            )
            select row_number() over (order by first_id) as number, * from listed;
            alter table %1$s add primary key (number)""";

    private final Connection connection;
    private final StreamSettings stream;
    private final StreamLayout layout;
    private final RowWriter writer;
    private final EarlierRecords records;
    private final PipelineSecret secret;
    private final List<EarlierTable> tables;

    StreamUpgrade(Connection connection, Settings settings, StreamSettings stream, List<EarlierTable> all)
            throws SQLException {
        this.connection = connection;
        this.stream = stream;
        writer = new RowWriter(settings, stream);
        layout = writer.reader().layout();
        records = new EarlierRecords(settings, stream);
        secret = PipelineSecret.read(connection);
        tables = all.stream()
                .filter(table ->
                        table.parts().stream().anyMatch(part -> part.layout().equals(layout)))
                .toList();
    }

    static String workTable(StreamLayout stream) {
        return stream.table() + "$todo";
    }

    /** Returns the number of rows that it has moved. */
    long run(Upgrade.Listener listener) throws SQLException {
        String work = workTable(layout);
        // A stream that has rows and no work table was moved with another join, when this one was switched off.
        boolean isListed = StoredRelation.read(connection, work).exists();
        if (tables.isEmpty() || (!isListed && Sql.exists(connection, "select from " + layout.table()))) {
            return 0;
        }
        connection.setAutoCommit(false);
        if (!isListed) {
            listRows(work);
        }
        long horizon = Catalog.holdHorizons(connection).orders();
        long total = Sql.number(connection, "select coalesce(max(number), 0) from " + work);
        long done = Sql.number(connection, "select coalesce(min(number) - 1, ?) from " + work, total);
        for (connection.commit(); done < total; connection.commit()) {
            listener.moved(stream, done, total);
            movePage(work, done, horizon);
            done += RowTable.PAGE;
        }
        connection.setAutoCommit(true);
        if (total > 0) {
            Sql.update(connection, "analyze " + layout.table());
        }
        return total;
    }

    private void listRows(String work) throws SQLException {
        List<List<String>> keys = Sql.list(
                connection,
                "select key_columns from source_keys where stream = ?",
                row -> Objects.requireNonNull(Sql.textsOrNull(row, 1)),
                stream.name());
        String joined = tables.stream()
                .flatMap(table -> table.parts().stream()
                        .filter(part -> part.layout().equals(layout))
                        .map(table::recordsQuery))
                .collect(Collectors.joining(" union all "));
        Sql.update(
                connection,
                "set local timezone = 'UTC'; set local jit = off; "
                        + LIST_ROWS.formatted(work, joined, stream.name(), keys.size() > 1, stream.isDimension()));
        boolean hasOneKey = keys.size() == 1
                && !Sql.exists(connection, "select from " + work + " where row_key is null and source_table <> '#'");
        boolean isUnread = (stream.isDimension() && tables.get(0).lacksColumns())
                || Sql.exists(
                        connection,
                        "select from dwd_layout where relation = any (?) and unfilled_since is not null",
                        (Object) Sql.texts(tables, EarlierTable::relation));
        writer.layouts().recordUpgraded(connection, hasOneKey ? keys.get(0) : null, isUnread);
    }

    private void movePage(String work, long after, long horizon) throws SQLException {
        StreamState state = writer.layouts().lock(connection, true);
        Set<Row> unsalted = Collections.newSetFromMap(new IdentityHashMap<>());
        List<Row> page = Sql.list(
                connection,
                "delete from " + work
                        + " where number > ? and number <= ? returning *, to_millis(updated_at) as updated",
                result -> {
                    Row row = read(result, horizon);
                    if (row.isLive()
                            && row.recordKey() != Row.ROW_KEY
                            && row.key().startsWith("#")
                            && !row.isEvent()
                            && stream.shape().leavesFieldsOut()
                            && !stream.isDimension()) {
                        unsalted.add(row);
                    }
                    return row;
                },
                after,
                after + RowTable.PAGE);
        RowSet rows = writer.take(connection, state, page);
        for (Row row : page) {
            if (row.isEvent()) {
                rows.putEvent(row);
            } else {
                rows.replace(null, row);
            }
            if (unsalted.contains(row)) {
                // Its pair_id has a hash of a dropped field, which anyone could test guesses against. It departs, and
                // comes back with a salted one.
                rows.replace(row, layout.withRecordKey(row, RowKeys.salted(secret, row.recordKey())));
            }
        }
        writer.save(connection, state, rows);
    }

    private Row read(ResultSet result, long horizon) throws SQLException {
        byte[] stored = result.getBytes("version");
        ByteBuffer version = ByteBuffer.wrap(
                Arrays.copyOf(stored == null ? new byte[0] : stored, 2 * Long.BYTES + 3 * Integer.BYTES));
        LogPlace place = new LogPlace(
                version.getLong(),
                new Position(version.getInt(), version.getInt(), version.getLong(), version.getInt()),
                Sql.longOr(result, result.findColumn("source_time"), SourceLog.UNKNOWN),
                Sql.longOr(result, result.findColumn("source_position"), SourceLog.UNKNOWN));
        State state = State.valueOf(result.getString("state").toUpperCase(Locale.ROOT));
        String standard = result.getString("standard");
        byte[] image = result.getBytes("image");
        Values values;
        if (standard != null) {
            values = ofColumns(result, standard, image);
        } else if (image != null) {
            RowReader.Result read = records.ofImage(image, state);
            long time = layout.time(read.values());
            state = read.state() == State.LIVE
                            && !result.getBoolean("is_joined")
                            && time != Times.NONE
                            && time < horizon
                    ? State.WITHHELD
                    : read.state();
            values = read.values();
        } else {
            values = records.ofIds(result.getString("first_id"), result.getString("second_id"));
        }
        String table = result.getString("source_table");
        String key = result.getString("row_key");
        Row row = table.equals(Row.EVENT)
                ? records.event(values, place)
                : layout.row(
                        key == null ? records.keyOf(values, null) : key(key),
                        table,
                        state,
                        Sql.longOr(result, result.findColumn("record_key"), Row.ROW_KEY),
                        values,
                        place);
        return new Row(
                row.key(),
                row.table(),
                row.state(),
                row.recordKey(),
                row.values(),
                place,
                Sql.longOr(result, result.findColumn("updated"), Times.NONE));
    }

    private Values ofColumns(ResultSet result, String standard, byte @Nullable [] image) throws SQLException {
        String id = result.getString("first_id");
        try {
            return records.ofColumns(
                    id,
                    result.getString("second_id"),
                    standard,
                    result.getString("typed"),
                    result.getString("extra"),
                    image);
        } catch (Refusal refusal) {
            throw new LowwaterException(
                    "these settings cannot read the stored row " + Refusal.quote(id) + " of " + stream.name() + ": "
                            + refusal.detail()
                            + ". Run `lowwater init` with the settings of the earlier release first; it goes on from here",
                    refusal);
        }
    }

    /** A hash gets its salt, and a readable key loses the padding of a {@code char(n)}. */
    private String key(String earlier) {
        return RowKeys.stored(secret, stream.ignoresPadding() ? earlier.replaceAll(" +(?=,|$)", "") : earlier, false);
    }
}
