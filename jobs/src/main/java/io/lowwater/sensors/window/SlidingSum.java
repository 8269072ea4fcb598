package io.lowwater.sensors.window;

import java.util.List;

/**
 * Sums the panes of one window after another, in constant time per window on average. A minimum cannot be subtracted,
 * so the older panes are kept as sums of their suffixes, and the newer ones as one running sum.
 */
final class SlidingSum {
    private final List<Pane> panes;
    private Figures[] suffixes = {};
    private Figures newer = new Figures();
    private int low;
    private int middle;
    private int high;

    SlidingSum(List<Pane> panes) {
        this.panes = panes;
    }

    /** The figures of a window that has at least one pane. Each call must name a later window than the last. */
    Figures of(long window) {
        while (panes.get(low).lastWindow < window) {
            low++;
        }
        high = Math.max(high, low);
        while (high < panes.size() && panes.get(high).firstWindow <= window) {
            newer.add(panes.get(high++));
        }
        if (low >= middle) {
            suffixes = new Figures[high - low];
            for (int i = 0; i < suffixes.length; i++) {
                suffixes[i] = new Figures().add(panes.get(high - 1 - i));
                if (i > 0) {
                    suffixes[i].add(suffixes[i - 1]);
                }
            }
            middle = high;
            newer = new Figures();
        }
        return new Figures().add(suffixes[middle - 1 - low]).add(newer);
    }
}
