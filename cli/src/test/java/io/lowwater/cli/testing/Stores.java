package io.lowwater.cli.testing;

import io.lowwater.core.Position;
import io.lowwater.dwd.join.Entry;
import io.lowwater.dwd.join.Side;
import io.lowwater.dwd.rows.LogPlace;
import io.lowwater.dwd.rows.Row;
import io.lowwater.dwd.rows.RowKeys;
import io.lowwater.dwd.rows.Values;
import io.lowwater.dwd.store.RowWriter;
import io.lowwater.format.JsonSelection;
import io.lowwater.postgres.Database;
import io.lowwater.postgres.Store;
import java.nio.charset.StandardCharsets;
import java.util.List;

/** Drives a store as a job's sink would, in an order that the test decides. */
public final class Stores {
    private Stores() {}

    /** Writes in batches of the size, and closes the store. */
    public static <T> void write(Pipeline pipeline, Store<T> store, List<T> elements, int size) {
        Database.with(pipeline.settings().postgres(), connection -> {
            Database.prepareForWriting(connection, pipeline.settings().postgres());
            for (int from = 0; from < elements.size(); from += size) {
                store.write(connection, elements.subList(from, Math.min(from + size, elements.size())));
                connection.commit();
            }
            return size;
        });
        store.close();
    }

    /** Stores a plain record as the orders job does, without telling its join. Single quotes stand for double ones. Returns it as that side sees it. */
    public static Entry event(Pipeline pipeline, Side side, String record) {
        RowWriter writer = new RowWriter(pipeline.settings(), side.stream());
        Values values = writer.reader()
                .values(
                        JsonSelection.EVERYTHING.read(record.replace('\'', '"').getBytes(StandardCharsets.UTF_8)),
                        -1,
                        false);
        Row row = new RowKeys(writer.reader()).event(values, LogPlace.inKafka(0, new Position(1, 0, 0, 0)));
        return Database.with(pipeline.settings().postgres(), connection -> {
            writer.table().insert(connection, List.of(row), 0);
            return side.entry(row.values(), row.recordKey());
        });
    }
}
