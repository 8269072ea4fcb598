package io.lowwater.result;

import java.util.Comparator;

/**
 * One partition's share of a window.
 *
 * @param first whether its row most likely does not exist yet; only speed depends on it
 */
public record WindowPartial(WindowKey key, Partial partial, boolean first) {
    public static final Comparator<WindowPartial> BY_KEY_AND_SOURCE = (one, other) -> {
        int byKey = one.key.compareTo(other.key);
        return byKey != 0 ? byKey : Long.compare(one.partial.source(), other.partial.source());
    };

    public WindowPartial(WindowKey key, Partial partial) {
        this(key, partial, false);
    }
}
