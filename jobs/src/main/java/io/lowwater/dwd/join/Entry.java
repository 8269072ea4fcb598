package io.lowwater.dwd.join;

import io.lowwater.core.Times;
import java.util.List;

/**
 * A stored row as one side of one join sees it.
 *
 * @param key the join key
 * @param token the row's half of a {@code pair_id}, which identifies it among the key's rows on its side
 * @param time the event time, or {@link Times#NONE}
 * @param members the side's part of a DWD message, as the members of a JSON object. It is empty if the entry only names a row.
 */
public record Entry(boolean isLeft, String key, String token, long time, byte[] members) {
    /** The token that names every row of the key, on both sides. */
    static final String ALL_ROWS = "*";

    /** The token that names no row. */
    static final String NO_ROW = "";

    private static final byte[] NO_MEMBERS = {};

    /** Names a row whose messages may be out of date. The row need not exist any more. */
    public static Entry naming(boolean isLeft, String key, String token) {
        return new Entry(isLeft, key, token, Times.NONE, NO_MEMBERS);
    }

    /** Names every row that the key has. */
    public static Entry namingAll(String key) {
        return naming(true, key, ALL_ROWS);
    }

    /** Names the rows of a message on the topic. It gives none for a {@code pair_id} that no job can have made. */
    public static List<Entry> namingPair(String key, String pairId) {
        int colon = pairId.indexOf(':');
        return colon < 0
                ? List.of()
                : List.of(
                        naming(true, key, pairId.substring(0, colon)), naming(false, key, pairId.substring(colon + 1)));
    }
}
