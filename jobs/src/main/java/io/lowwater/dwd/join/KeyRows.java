package io.lowwater.dwd.join;

import io.lowwater.core.Limits;
import java.sql.SQLException;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** One join key's stored rows, and which of its messages must be sent again. It touches neither PostgreSQL nor Kafka. */
final class KeyRows {
    /** A key may have this many times {@link Limits#PAIRS} with its departed rows, each of whose former pairs needs a tombstone. */
    private static final int DEPARTED_ALLOWANCE = 20;

    private final Join join;
    private final String key;
    private final Half left = new Half();
    private final Half right = new Half();
    private boolean touchesAll;

    /** Takes each message. Both rows are null for a tombstone, and one is for an unmatched row. */
    interface Messages {
        void send(String pairId, SideRows.@Nullable Loaded left, SideRows.@Nullable Loaded right) throws SQLException;
    }

    /** One side's rows by their tokens. A row that has departed has a token and no row. */
    private static final class Half {
        final Map<String, SideRows.@Nullable Loaded> rows = new LinkedHashMap<>(4);
        final Set<String> touched = new HashSet<>(2);
        int live;
    }

    KeyRows(Join join, String key) {
        this.join = join;
        this.key = key;
    }

    /** Notes a row whose messages may be out of date. */
    void touch(Entry named) {
        String token = named.token();
        touchesAll |= token.equals(Entry.ALL_ROWS);
        if (!token.equals(Entry.ALL_ROWS)
                && !token.equals(Entry.NO_ROW)
                && !token.equals(Side.missing(named.isLeft()))) {
            half(named.isLeft()).touched.add(token);
            half(named.isLeft()).rows.putIfAbsent(token, null);
        }
    }

    void add(SideRows.Loaded row) {
        Half half = half(row.entry().isLeft());
        half.rows.put(row.entry().token(), row);
        half.live++;
    }

    boolean isCrowded() {
        return !Limits.holdsPairs(left.live, right.live)
                || !Limits.holdsPairs(left.rows.size() * (long) right.rows.size() / DEPARTED_ALLOWANCE, 1);
    }

    /** Names every row that a message of this key may have been sent for. */
    Stream<Entry> named() {
        return Stream.of(true, false)
                .flatMap(isLeft -> half(isLeft).rows.keySet().stream().map(token -> Entry.naming(isLeft, key, token)));
    }

    /**
     * Sends every message that a touched row has or may have had, and the unmatched rows that have come due. Returns the key's new state.
     *
     * @param anyMayExist whether the topic may have been written with other bounds or another join type
     */
    KeyTable.Published publish(KeyTable.Published before, long watermark, boolean anyMayExist, Messages out)
            throws SQLException {
        boolean pads = join.pads(true) || join.pads(false);
        long through = pads ? Math.max(before.paddedThrough(), watermark) : Join.LEAST_WATERMARK;
        long due = KeyChange.NOTHING_DUE;
        for (boolean isLeft : List.of(true, false)) {
            if (join.pads(isLeft) || anyMayExist) {
                due = Math.min(
                        due, publishUnmatched(isLeft, Math.min(before.paddedThrough(), before.due()), through, out));
            }
        }
        // A plain record's time is part of its token, so two of them that are no pair now never were one.
        boolean timesMayChange = anyMayExist
                || !join.left().stream().hasEvents()
                || !join.right().stream().hasEvents();
        for (Map.Entry<String, SideRows.@Nullable Loaded> one : left.rows.entrySet()) {
            SideRows.Loaded leftRow = one.getValue();
            for (String other :
                    touchesAll || left.touched.contains(one.getKey()) ? right.rows.keySet() : right.touched) {
                SideRows.Loaded rightRow = right.rows.get(other);
                if (leftRow != null && rightRow != null && join.pairs(leftRow.entry(), rightRow.entry())) {
                    out.send(Join.pairId(one.getKey(), other), leftRow, rightRow);
                } else if (leftRow == null || rightRow == null || timesMayChange) {
                    out.send(Join.pairId(one.getKey(), other), null, null);
                }
            }
        }
        return new KeyTable.Published(through, due, false);
    }

    /** Returns the earliest time at which another unmatched row of the side comes due. */
    private long publishUnmatched(boolean isLeft, long sentThrough, long through, Messages out) throws SQLException {
        Half own = half(isLeft);
        Half other = half(!isLeft);
        long nextDue = KeyChange.NOTHING_DUE;
        for (Map.Entry<String, SideRows.@Nullable Loaded> one : own.rows.entrySet()) {
            SideRows.Loaded row = one.getValue();
            long due = row != null && join.pads(isLeft) && !hasPartner(row.entry(), other)
                    ? join.due(row.entry())
                    : KeyChange.NOTHING_DUE;
            boolean mayHaveChanged = touchesAll || own.touched.contains(one.getKey()) || !other.touched.isEmpty();
            String pairId = isLeft ? Join.pairId(one.getKey(), null) : Join.pairId(null, one.getKey());
            if (due >= through) {
                nextDue = Math.min(nextDue, due);
                if (mayHaveChanged) {
                    out.send(pairId, null, null);
                }
            } else if (mayHaveChanged || due >= sentThrough) {
                out.send(pairId, isLeft ? row : null, isLeft ? null : row);
            }
        }
        return nextDue;
    }

    private boolean hasPartner(Entry entry, Half other) {
        for (SideRows.Loaded partner : other.rows.values()) {
            if (partner != null && join.pairs(entry, partner.entry())) {
                return true;
            }
        }
        return false;
    }

    private Half half(boolean isLeft) {
        return isLeft ? left : right;
    }
}
