package io.lowwater.result;

import java.util.Comparator;

/** One partition's share of a window. */
public record WindowPartial(WindowKey key, Partial partial) {
    public static final Comparator<WindowPartial> BY_KEY_AND_SOURCE = Comparator.comparing(WindowPartial::key)
            .thenComparingLong(window -> window.partial().source());
}
