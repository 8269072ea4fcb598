package io.lowwater.dwd.join;

import java.util.Comparator;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.PriorityQueue;
import java.util.Queue;
import org.jspecify.annotations.Nullable;

/** A queue of held records, by expiry and then by arrival. It sorts stretches of 64 ms and not single records, because a
 * priority queue of a million records misses the processor's cache at every step. */
final class ExpiryQueue {
    private final Map<Long, Stretch> byStart = new HashMap<>();
    private final Queue<Stretch> inOrder = new PriorityQueue<>(Comparator.comparingLong(stretch -> stretch.start));
    private int size;

    int size() {
        return size;
    }

    void add(Held held) {
        long start = held.expiry & -Long.SIZE;
        Stretch stretch = byStart.get(start);
        if (stretch == null) {
            stretch = new Stretch(start);
            byStart.put(start, stretch);
            inOrder.add(stretch);
        }
        stretch.add(held);
        size++;
    }

    boolean hasBefore(long time) {
        return size > 0 && inOrder.element().earliest() < time;
    }

    /** Takes the earliest of a queue that is not empty. */
    Held remove() {
        Stretch first = inOrder.element();
        Held held = first.remove();
        if (first.used == 0) {
            byStart.remove(inOrder.remove().start);
        }
        size--;
        return held;
    }

    /** The records of 64 ms: for each millisecond a circular list, entered through its last record. */
    private static final class Stretch {
        final long start;
        final @Nullable Held[] lasts = new Held[Long.SIZE];

        /** A bit for each millisecond that has records. */
        long used;

        Stretch(long start) {
            this.start = start;
        }

        long earliest() {
            return start + Long.numberOfTrailingZeros(used);
        }

        void add(Held held) {
            int at = (int) (held.expiry - start);
            Held last = lasts[at];
            if (last != null) {
                held.next = last.next;
                last.next = held;
            }
            lasts[at] = held;
            used |= 1L << at;
        }

        Held remove() {
            int at = Long.numberOfTrailingZeros(used);
            Held last = Objects.requireNonNull(lasts[at]);
            Held first = last.next;
            last.next = first.next;
            first.next = first;
            if (first.equals(last)) {
                lasts[at] = null;
                used &= used - 1;
            }
            return first;
        }
    }
}
