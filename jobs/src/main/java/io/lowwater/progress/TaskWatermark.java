package io.lowwater.progress;

/** The watermark of one parallel task, which has emitted every result that was due by then. */
public record TaskWatermark(int task, int tasks, long watermark) {}
