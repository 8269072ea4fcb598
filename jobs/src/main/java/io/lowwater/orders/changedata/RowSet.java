package io.lowwater.orders.changedata;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Some source rows in memory, by key. The rows of one key are in different tables. */
final class RowSet {
    private final Map<SourceRow.Key, List<SourceRow>> rows = new HashMap<>();

    List<SourceRow> withKey(SourceRow.Key key) {
        return rows.getOrDefault(key, List.of());
    }

    /** Adds the row, in place of the one of its key and table. */
    void put(SourceRow row) {
        List<SourceRow> same = rows.computeIfAbsent(row.key(), key -> new ArrayList<>(1));
        same.removeIf(other -> other.table().equals(row.table()));
        same.add(row);
    }

    void remove(SourceRow row) {
        rows.computeIfPresent(row.key(), (key, same) -> {
            same.remove(row);
            return same;
        });
    }

    List<SourceRow> all() {
        return rows.values().stream().flatMap(List::stream).toList();
    }
}
