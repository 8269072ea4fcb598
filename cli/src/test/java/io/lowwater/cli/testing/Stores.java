package io.lowwater.cli.testing;

import io.lowwater.postgres.Database;
import io.lowwater.postgres.Store;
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
}
