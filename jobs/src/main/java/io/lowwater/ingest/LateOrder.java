package io.lowwater.ingest;

import io.lowwater.config.OrderStream;

/**
 * An order-side record that one of the joins leaves to the reconciler.
 *
 * @param join the join, named by its partners
 */
public record LateOrder(OrderStream join, OrderRecord record) {}
