package io.lowwater.result;

/** What the window operator hands to its sink. */
public record WindowUpdate(WindowPartial[] windows, TaskWatermark watermark) {}
