package io.lowwater.result;

/** One of a stage's parallel tasks has sent on everything that was due at this watermark. */
public record TaskWatermark(int task, int tasks, long watermark) {
    /** Earlier than any record, yet safe to add durations to. */
    public static final long NONE = Long.MIN_VALUE / 2;
}
