package io.lowwater.orders;

import java.util.Comparator;
import java.util.Map;
import java.util.NavigableMap;
import java.util.PriorityQueue;
import java.util.Queue;
import java.util.TreeMap;

/** Held records by expiry, in one small heap for each second: a single large one would miss the cache at every step. */
final class ExpiryQueue {
    private static final int SECOND_BITS = 10;
    private static final Comparator<Held> BY_EXPIRY = (one, other) -> Long.compare(one.expiry, other.expiry);

    private final NavigableMap<Long, Queue<Held>> seconds = new TreeMap<>();
    private int size;

    int size() {
        return size;
    }

    void add(Held held) {
        seconds.computeIfAbsent(held.expiry >> SECOND_BITS, second -> new PriorityQueue<>(1, BY_EXPIRY))
                .add(held);
        size++;
    }

    boolean hasBefore(long time) {
        return size > 0 && seconds.firstEntry().getValue().element().expiry < time;
    }

    /** Takes the earliest of a queue that is not empty. */
    Held remove() {
        Map.Entry<Long, Queue<Held>> first = seconds.firstEntry();
        Held held = first.getValue().remove();
        if (first.getValue().isEmpty()) {
            seconds.pollFirstEntry();
        }
        size--;
        return held;
    }
}
