package io.lowwater.dwd.store;

import io.lowwater.dwd.rows.LogPlace;
import io.lowwater.dwd.rows.Row;
import io.lowwater.dwd.rows.StoredRow;
import io.lowwater.dwd.rows.StoredRow.Arrival;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Some rows of one stream in memory, by key, with a record of what has been done to them. The rows of one key are in different source tables. */
public final class RowSet {
    private final Map<String, Slot> byKey = new LinkedHashMap<>();
    private final List<Slot> touched = new ArrayList<>();
    private final List<Replacement> replacements = new ArrayList<>();

    /** A live row, and what has taken its place, if anything. */
    record Replacement(Row old, @Nullable Row next) {}

    private static final class Slot {
        @Nullable
        Row row;

        @Nullable
        Arrival arrival;

        @Nullable
        Slot next;
    }

    public List<Row> withKey(String key) {
        List<Row> rows = new ArrayList<>(1);
        for (Slot slot = byKey.get(key); slot != null; slot = slot.next) {
            if (slot.row != null) {
                rows.add(slot.row);
            }
        }
        return rows;
    }

    /** The row with this key in this source table. */
    public @Nullable Row find(String key, String table) {
        Slot slot = slotOf(key, table);
        return slot == null ? null : slot.row;
    }

    /** Puts a row in the place of another, if any, and of the one with its own key and table. */
    public void replace(@Nullable Row old, Row next) {
        if (old != null && !(old.key().equals(next.key()) && old.table().equals(next.table()))) {
            remove(old, next);
        }
        Slot slot = slotOf(next.key(), next.table());
        if (slot == null) {
            touch(add(next), old == null ? Arrival.NEW : Arrival.CHANGED);
        } else {
            note(Objects.requireNonNull(slot.row), next);
            slot.row = next;
            touch(slot, Arrival.CHANGED);
        }
    }

    /** Stores a plain record, unless a later version of it is here. Returns whether it did. */
    public boolean putEvent(Row event) {
        Row known = find(event.key(), Row.EVENT);
        if (known != null && LogPlace.BY_KAFKA_TIME.compare(event.place(), known.place()) <= 0) {
            repeat(known);
            return false;
        }
        replace(known, event);
        return true;
    }

    public void remove(Row old) {
        remove(old, null);
    }

    /** Hands a row to the joins again, since a replay has brought one of its changes. They may never have got it. */
    void repeat(Row row) {
        touch(Objects.requireNonNull(slotOf(row.key(), row.table())), Arrival.CHANGED);
    }

    /** Adds a row as it is stored. */
    void load(Row row) {
        add(row);
    }

    List<Row> all() {
        List<Row> rows = new ArrayList<>(byKey.size());
        for (Slot first : byKey.values()) {
            for (Slot slot = first; slot != null; slot = slot.next) {
                if (slot.row != null) {
                    rows.add(slot.row);
                }
            }
        }
        return rows;
    }

    /** Returns the live rows that have been replaced or removed since the last call. */
    List<Replacement> takeReplacements() {
        List<Replacement> taken = List.copyOf(replacements);
        replacements.clear();
        return taken;
    }

    /** Returns the live rows that have been added, replaced or repeated since the last call, each in its newest version. */
    List<StoredRow> takeArrivals(String stream) {
        List<StoredRow> arrivals = new ArrayList<>(touched.size());
        for (Slot slot : touched) {
            if (slot.row != null && slot.row.isLive()) {
                arrivals.add(new StoredRow(stream, Objects.requireNonNull(slot.arrival), slot.row));
            }
            slot.arrival = null;
        }
        touched.clear();
        return arrivals;
    }

    private void remove(Row old, @Nullable Row next) {
        Objects.requireNonNull(slotOf(old.key(), old.table())).row = null;
        note(old, next);
    }

    private void note(Row old, @Nullable Row next) {
        if (old.isLive()) {
            replacements.add(new Replacement(old, next));
        }
    }

    private Slot add(Row row) {
        Slot slot = new Slot();
        slot.row = row;
        slot.next = byKey.put(row.key(), slot);
        return slot;
    }

    /** A row that is new stays so however often it changes, until it has been handed on. */
    private void touch(Slot slot, Arrival arrival) {
        if (slot.arrival == null) {
            touched.add(slot);
            slot.arrival = arrival;
        }
    }

    private @Nullable Slot slotOf(String key, String table) {
        Slot slot = byKey.get(key);
        while (slot != null && (slot.row == null || !slot.row.table().equals(table))) {
            slot = slot.next;
        }
        return slot;
    }
}
