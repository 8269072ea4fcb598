package io.lowwater.orders;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.List;
import java.util.NavigableMap;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** One order's records, by side, time and id. The usual few are in an array, at a third of a tree's memory. */
final class HeldRecords {
    static final int FEW = 16;

    private record Place(boolean order, long time, String id) implements Comparable<Place> {
        static Place of(OrderRecord record) {
            return new Place(record.isLeft(), record.ts(), record.id());
        }

        @Override
        public int compareTo(Place other) {
            if (order != other.order) {
                return order ? -1 : 1;
            }
            return time != other.time ? Long.compare(time, other.time) : id.compareTo(other.id);
        }
    }

    private Held[] few = new Held[4];
    private int size;

    /** Replaces the array once that is full, and stays even if the records become few again. */
    private @Nullable NavigableMap<Place, Held> many;

    /** Adds the record, unless one with the same side, time and id is here. */
    boolean add(Held held) {
        if (size == FEW) {
            many = new TreeMap<>();
            for (Held one : few) {
                many.put(Place.of(one.record), one);
            }
            few = new Held[0];
            size = 0;
        }
        Place place = Place.of(held.record);
        if (many != null) {
            return many.putIfAbsent(place, held) == null;
        }
        int at = size;
        while (at > 0 && place.compareTo(Place.of(few[at - 1].record)) <= 0) {
            at--;
        }
        if (at < size && place.equals(Place.of(few[at].record))) {
            return false;
        }
        few = size == few.length ? Arrays.copyOf(few, 2 * size) : few;
        for (int i = size++; i > at; i--) {
            few[i] = few[i - 1];
        }
        few[at] = held;
        return true;
    }

    /** Removes a record that is here. */
    void remove(Held held) {
        if (many != null) {
            many.remove(Place.of(held.record));
            return;
        }
        int kept = 0;
        for (int i = 0; i < size; i++) {
            if (!few[i].equals(held)) {
                few[kept++] = few[i];
            }
        }
        Arrays.fill(few, kept, size, null);
        size = kept;
    }

    boolean isEmpty() {
        return many == null ? size == 0 : many.isEmpty();
    }

    /** One side's records with a time in the range, both ends included. */
    Collection<Held> between(boolean orders, long from, long to) {
        if (many != null) {
            return many.subMap(new Place(orders, from, ""), new Place(orders, to + 1, ""))
                    .values();
        }
        List<Held> found = new ArrayList<>(2);
        for (int i = 0; i < size; i++) {
            OrderRecord record = few[i].record;
            if (record.isLeft() == orders && record.ts() >= from && record.ts() <= to) {
                found.add(few[i]);
            }
        }
        return found;
    }
}
