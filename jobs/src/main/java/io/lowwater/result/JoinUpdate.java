package io.lowwater.result;

/** What a join operator hands to its sink. */
public record JoinUpdate(OrderChange[] changes, TaskWatermark watermark) {}
