package io.lowwater.bench;

import java.util.Map;

/**
 * One run's figures.
 *
 * @param rate records a second, from the moment that a tenth were read to the last commit
 * @param wrongRows {@link #UNCHECKED} for a run that was stopped, that stores no results, or that was live without checks
 * @param more further figures by name, such as latencies
 */
record Measure(
        double rate,
        double wallSeconds,
        double cpuSecondsPerMillion,
        double peakMegabytes,
        long wrongRows,
        Map<String, Double> more) {
    static final long UNCHECKED = -1;
}
