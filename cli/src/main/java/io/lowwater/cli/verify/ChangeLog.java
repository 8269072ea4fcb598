package io.lowwater.cli.verify;

import io.lowwater.config.Settings;
import io.lowwater.config.StreamSettings;
import io.lowwater.core.Position;
import io.lowwater.dwd.decode.Change;
import io.lowwater.dwd.decode.Change.Effect;
import io.lowwater.dwd.decode.Change.RowChange;
import io.lowwater.dwd.decode.Decoders;
import io.lowwater.dwd.layout.StreamLayouts;
import io.lowwater.dwd.rows.LogPlace;
import io.lowwater.dwd.rows.Row;
import io.lowwater.dwd.rows.RowKeys;
import io.lowwater.dwd.rows.RowReader;
import io.lowwater.dwd.store.Floor;
import io.lowwater.dwd.store.Floors;
import io.lowwater.postgres.CopyRows;
import io.lowwater.postgres.PipelineSecret;
import io.lowwater.postgres.Sql;
import io.lowwater.postgres.Staging;
import java.nio.ByteBuffer;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Arrays;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Reads the orders job's topics again into two temporary tables: {@code change_log}, with every change of a row, and {@code floors}, with
 * every truncate and withdrawal. A change's {@code rank} orders it among those of its row.
 */
final class ChangeLog {
    private static final String PLACE =
            "stream text collate \"C\", source_table text collate \"C\", kafka_timestamp bigint, source_time bigint, source_position bigint";

    private final Connection connection;
    private final Settings settings;
    private final Replay replay;
    private final PipelineSecret secret;
    private final Staging<Ranked> changes;
    private final Staging<Floor> floors;
    private final Map<String, Account> accounts = new LinkedHashMap<>();
    private final Map<String, Keys> keysByStream = new HashMap<>();

    /** How far each partition has come in the source's log and in Kafka's time. Neither ever falls, so a partition's changes stay in order. */
    private final Map<Long, long[]> clocks = new HashMap<>();

    private record Ranked(Change change, RowChange row, Change.Key key, byte[] rank) {}

    /** A stream's key forms, and the primary key that its rows are stored by. */
    private record Keys(RowKeys forms, @Nullable List<String> columns) {}

    ChangeLog(Connection connection, Settings settings, Replay replay) throws SQLException {
        this.connection = connection;
        this.settings = settings;
        this.replay = replay;
        secret = PipelineSecret.read(connection);
        changes = new Staging<>(connection, "change_log", PLACE + """
                , row_key text collate "C", former_key text collate "C", record_key bigint, first_id text collate "C", second_id text collate "C",
                effect text, state text, lacks_schema boolean, unchanged text[], rank bytea, fields bytea""", this::encode);
        floors = new Staging<>(
                connection, "floors", PLACE + ", is_only_table boolean, is_truncate boolean", (floor, out) -> encode(
                                floor.stream(), floor.table(), floor.place(), out)
                        .bool(floor.isOnlyTable())
                        .bool(floor.isTruncate()));
        for (StreamLayouts stream : StreamLayouts.all(settings)) {
            StreamSettings own = stream.layout().stream();
            keysByStream.put(
                    own.name(),
                    new Keys(
                            new RowKeys(new RowReader(settings, own)),
                            stream.read(connection).keyColumns()));
        }
    }

    void read() throws SQLException {
        for (String topic : settings.dwd().sourceTopics()) {
            accounts.put(topic, new Account());
            replay.source(topic, Decoders.withFields(settings, topic), account(topic), this::add);
        }
        Floors.all(connection).forEach(floor -> floors.add(floor, floor.place().position(), false));
        changes.finish();
        floors.finish();
        Sql.update(connection, "create index on change_log (stream, row_key, rank)");
    }

    Account account(String topic) {
        return Objects.requireNonNull(accounts.get(topic));
    }

    Account total() {
        Account total = new Account();
        accounts.values().forEach(total::add);
        return total;
    }

    private void add(Change change, boolean pending) {
        LogPlace place = change.place();
        long[] clock = clocks.computeIfAbsent(
                place.position().partitionId(), partition -> new long[] {-1, -1, Long.MIN_VALUE});
        if (Arrays.compare(new long[] {place.sourceTime(), place.sourcePosition()}, Arrays.copyOf(clock, 2)) > 0) {
            clock[0] = place.sourceTime();
            clock[1] = place.sourcePosition();
        }
        clock[2] = Math.max(clock[2], place.timestamp());
        RowChange row = change.row();
        if (row == null) {
            Floor.of(settings.dwd(), change).ifPresent(floor -> floors.add(floor, place.position(), pending));
            return;
        }
        Position at = place.position();
        ByteBuffer rank = ByteBuffer.allocate(6 * Long.BYTES);
        // Of a plain record's versions, the one with the greatest timestamp counts, also within a partition.
        for (long part : new long[] {
            clock[0],
            clock[1],
            row.effect() == Effect.EVENT ? place.timestamp() : clock[2],
            at.partition(),
            at.offset(),
            at.index()
        }) {
            rank.putLong(part ^ Long.MIN_VALUE);
        }
        changes.add(new Ranked(change, row, underStoredKey(change, row), rank.array()), at, pending, change.bytes());
    }

    /** A row's changes from before and after a change of the primary key must meet, so each goes by the stream's present key if it has those columns. */
    private Change.Key underStoredKey(Change change, RowChange row) {
        Keys keys = Objects.requireNonNull(keysByStream.get(change.stream()));
        List<String> columns = keys.columns();
        Change.Key own = row.key();
        String text = columns == null || own.columns().length == 0 || columns.equals(List.of(own.columns()))
                ? null
                : keys.forms.readableIfPresent(columns, row.parsedFields());
        return columns == null || text == null
                ? own
                : new Change.Key(
                        own.columns(),
                        true,
                        keys.forms.mustHash(columns),
                        text,
                        null,
                        keys.forms.recordKey(columns, text));
    }

    private void encode(Ranked ranked, CopyRows out) {
        Change.Key key = ranked.key;
        RowChange row = ranked.row;
        boolean isEvent = row.effect() == Effect.EVENT;
        String stream = Objects.requireNonNull(ranked.change.stream());
        String former = key.formerText();
        encode(stream, isEvent ? Row.EVENT : ranked.change.table().toString(), ranked.change.place(), out)
                .text(isEvent ? key.text() : RowKeys.stored(secret, key.text(), key.mustHash()))
                .text(former == null ? null : RowKeys.stored(secret, former, key.mustHash()))
                .bigint(key.mustHash() ? RowKeys.salted(secret, key.recordKey()) : key.recordKey())
                .text(row.values().firstId())
                .text(Objects.requireNonNull(keysByStream.get(stream))
                        .forms
                        .layout()
                        .secondId(row.values()));
        out.text(row.effect().name()).text(row.state().name()).bool(row.values().lacksSchema());
        // A name with a NUL is none that a row can have stored.
        out.texts(Stream.of(row.unchanged())
                        .map(name -> name.replace('\0', ' '))
                        .toList())
                .bytes(ranked.rank)
                .bytes(row.fields());
    }

    private static CopyRows encode(String stream, String table, LogPlace place, CopyRows out) {
        return out.text(stream)
                .text(table)
                .bigint(place.timestamp())
                .bigint(place.sourceTime())
                .bigint(place.sourcePosition());
    }
}
