package io.lowwater.cli.verify;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.json.JsonMapper;
import io.lowwater.config.Settings;
import io.lowwater.core.Position;
import io.lowwater.orders.changedata.ChangeReplay;
import io.lowwater.orders.changedata.SourceChange;
import io.lowwater.postgres.Sql;
import io.lowwater.postgres.Staging;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** The change data of the topics as one log, from which it works out the records that the joins must have. */
final class ChangeLog {
    private static final JsonMapper JSON = JsonMapper.builder()
            .disable(DeserializationFeature.FAIL_ON_UNKNOWN_PROPERTIES)
            .build();
    private static final int BATCH_BYTES = 4 << 20;

    private final Connection connection;
    private final Settings settings;
    private final Staging<Entry> staging;

    /** Each partition's greatest Kafka timestamp so far, by which the partitions are merged with each kept in order. */
    private final Map<Long, Long> clocks = new HashMap<>();

    private record Entry(long clock, byte[] change) {}

    ChangeLog(Connection connection, Settings settings) throws SQLException {
        this.connection = connection;
        this.settings = settings;
        staging = new Staging<>(
                connection, "change_log", "clock bigint, change bytea", (entry, out) -> out.bigint(entry.clock())
                        .bytes(entry.change()));
    }

    void add(SourceChange change, boolean pending) {
        if (change.row() == null && !change.truncates()) {
            return;
        }
        Position position = change.place().position();
        try {
            Entry entry = new Entry(
                    clocks.merge(position.partitionId(), change.place().timestamp(), Math::max),
                    JSON.writeValueAsBytes(change));
            staging.add(entry, position, pending, entry.change().length);
        } catch (JsonProcessingException e) {
            throw new UncheckedIOException(e);
        }
    }

    void replay(ChangeReplay.Results results) throws SQLException {
        staging.finish();
        ChangeReplay replay = new ChangeReplay(connection, settings);
        List<SourceChange> batch = new ArrayList<>();
        long[] bytes = {0};
        try {
            Sql.inSmallFetches(
                    connection,
                    "select change from change_log order by clock, generation, part, kafka_offset, record_index",
                    row -> {
                        SourceChange change = read(row.getBytes(1));
                        batch.add(change);
                        bytes[0] += change.bytes();
                        if (bytes[0] >= BATCH_BYTES) {
                            replay.apply(batch, results);
                            batch.clear();
                            bytes[0] = 0;
                        }
                    });
            replay.apply(batch, results);
            replay.finish(results);
        } catch (Staging.Failed e) {
            throw e.cause;
        }
    }

    private static SourceChange read(byte[] json) {
        try {
            return JSON.readValue(json, SourceChange.class);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
